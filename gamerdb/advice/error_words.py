"""The words that errors are made of. Any other, in an error that a person's conversation met, may be a name."""

from gamerdb.formats.shell import words

GRAMMAR = words("are be been but by can cannot for has have is it must no not or that this was were you your")
ERROR_WORDS = words(
    """
    access account add address after again all allowed already amount another any argument attribute authorized
    available bad balance before belongs between blocked busy call canceled cancelled card change check closed code
    command complete conflict connection contain could count create current customer data date day delete denied did
    different directory disabled do does duplicate during email empty enough error exceeded exceeds exist exists
    expected expired failed field file find first forbidden format found full function given got here id if incorrect
    input insufficient integer internal invalid item items key large later least left length less limit list lock locked
    long many match maximum method minimum missing more most name need needs new non none null number object old one
    only open order original other out paid parameter payment pending permission please price quota range rate reached
    record refused rejected removed request required requires response same server service set should small some status
    still string such supported system than then there time timed timeout token too total try type unable unauthorized
    unavailable unexpected unknown unsupported update use used user valid value when will without wrong yet
    """
)
