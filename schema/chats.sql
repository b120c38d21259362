-- NAME.gamerdb.chats, in SQLite: what it takes to know a live conversation again. Marks are hashes, and 0 is none.
CREATE TABLE IF NOT EXISTS turns (      -- one for each request to a model
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    parent INTEGER,                     -- the turn whose reply the request held last
    episode TEXT NOT NULL,              -- its id, or the hash of one that the caller chose
    speaker INTEGER NOT NULL,           -- the mark of what the caller says of the conversation, such as its scope
    opening INTEGER NOT NULL,           -- `asked` of the conversation's first turn
    history INTEGER NOT NULL,           -- the mark of all the request's messages
    asked INTEGER NOT NULL,             -- the mark of its last message, which the advice follows
    is_whole INTEGER NOT NULL,          -- the request held all that the episode does
    is_seen INTEGER NOT NULL,           -- the caller knows the episode's id
    is_open INTEGER NOT NULL,           -- no later request has taken the episode on from here
    advice TEXT NOT NULL,
    scope INTEGER NOT NULL,             -- the mark of the scope that gave the advice
    reply INTEGER NOT NULL,             -- the mark of the reply
    reply_id INTEGER NOT NULL,          -- the mark of its id
    link INTEGER NOT NULL,              -- the mark of what a request that holds no history names it by
    progress TEXT NOT NULL              -- JSON: how far the episode had come with the reply
);
CREATE INDEX IF NOT EXISTS by_history ON turns (history, reply, is_open);
CREATE INDEX IF NOT EXISTS by_reply ON turns (reply, asked) WHERE reply <> 0;
CREATE INDEX IF NOT EXISTS by_link ON turns (link) WHERE link <> 0;
CREATE INDEX IF NOT EXISTS by_episode ON turns (episode);
