"""Finding the task in a prompt, among what templates, editors and other memories put around it."""

import re

# The parts of well-known prompt templates between which the task stands.
_TEMPLATES = (
    ("--------------------- NEW TASK DESCRIPTION ---------------------", "--------------------- END OF NEW TASK"),
    ("<pr_description>\nConsider the following PR description:", "</pr_description>"),
    ("<pr_description>", "</pr_description>"),
    ("<issue_description>", "</issue_description>"),
    ("\nISSUE:\n", "\nINSTRUCTIONS:\n"),
    ("\nTask Description:\n", "\nCurrent terminal state:"),
    ("Please solve this issue:", "\nYou can execute bash commands"),
)
_WRAPPED = re.compile(r"\s*<(task|user_message)>(.*?)</\1>\s*(?:\Z|#+ (?:TODO LIST|task_progress))", re.DOTALL | re.I)
_SURROUNDINGS = re.compile(r"\n?<environment_details>.*?(?:</environment_details>|\Z)", re.DOTALL)
# Only at the start of a line, and never the bare `<memory>512</memory>` of a file that the user pasted.
_RECALLED = re.compile(
    r"""^<(?P<tag>(?!memory[ >][^\n]*</)(?=[\w-]{0,40}(?:memor[iy]|recall|mem0|-mem-|past_conversations|user_context))
         [\w-]++)(?:[ ][^>\n]*+)?>(?s:.*?)(?:</(?P=tag)>|(?P<unclosed>\Z))
      | ^[#* -]{0,6}(?:relevant|recalled|retrieved|related|user)[ ]memories[^\n]{0,40}+\n(?:[-*•][ ].*+\n?)+
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_MAY_RECALL = ("memor", "recall", "mem0", "-mem-", "past_conversations", "user_context")
_MEM0_PROXY = ("- Relevant Memories/Facts:", "- User Question:")


def task_in(prompt: str) -> str:
    """The task without the instructions and demonstrations that an agent's template puts around it."""
    for before, after in _TEMPLATES:
        task, ended, _ = prompt.rpartition(before)[2].rpartition(after)
        if before in prompt and ended and task.strip():
            return task_in(task.strip())
    prompt = without_recalled(prompt)
    return wrapped[2].strip() if (wrapped := _WRAPPED.match(prompt)) else prompt


def without_recalled(prompt: str) -> str:
    """What another memory adds differs from run to run, and would make a new task of each."""
    if prompt.startswith(_MEM0_PROXY[0]) and _MEM0_PROXY[1] in prompt:
        return prompt.rpartition(_MEM0_PROXY[1])[2].strip()
    lowered = prompt.lower()
    if not any(word in lowered for word in _MAY_RECALL):
        return prompt
    kept = _RECALLED.sub(lambda found: "" if found["unclosed"] is None else found[0], prompt)
    return prompt if kept == prompt else kept.strip()


def without_surroundings(text: str) -> str:
    """Cline adds the time and the open tabs to each of the user's messages."""
    return _SURROUNDINGS.sub("", text) if "<environment_details>" in text else text
