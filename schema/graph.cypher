// The task level: "I have tried this very problem before".
CREATE NODE TABLE Task (
    id INT64 PRIMARY KEY, scope STRING, name STRING, goal STRING, episodes INT64, successes INT64, failures INT64
);
// One for each distinct action of a task. q_pos is its promise and q_neg its danger. risk (0 to 1) weighs its harms by
// the evidence: errors, falls (unusually costly steps) and lost episodes. tool_risk and scope_risk are the same for its
// tool, in the task and in the scope. successes and failures count its steps in episodes that ended so.
CREATE NODE TABLE Action (
    id INT64 PRIMARY KEY, scope STRING, task STRING, name STRING, tool STRING, q_pos DOUBLE, q_neg DOUBLE, risk DOUBLE,
    tool_risk DOUBLE, tries INT64, errors INT64, falls INT64, harms INT64, successes INT64, failures INT64,
    error_text STRING, remedy STRING, scope_risk DOUBLE
);
// How often one action directly followed another.
CREATE REL TABLE NEXT (FROM Action TO Action, count INT64);
// The start of a task, and how often each action began an episode. Its name is always ''.
CREATE NODE TABLE Start (id INT64 PRIMARY KEY, scope STRING, task STRING, name STRING);
CREATE REL TABLE FIRST (FROM Start TO Action, count INT64);
// Where an agent stood. At level 0 that includes what it had just seen, and at level 1 it does not. Under the
// method paper it is the last action alone.
CREATE NODE TABLE Situation (id INT64 PRIMARY KEY, by_paper BOOLEAN, level INT64, score DOUBLE, is_start BOOLEAN);
// The situation at a task's start, and the usual one after each action.
CREATE REL TABLE REACHES (FROM Start TO Situation, FROM Action TO Situation);
// The edges that the sweep reads: one for each action that led from one situation to another.
CREATE REL TABLE LEADS_TO (FROM Situation TO Situation, id INT64, action INT64);
// What the sweep writes back: an action in a situation. q_best is the situation's highest q_pos, and next the id of the
// best situation that it led to. fruitless counts its tries that worked, in episodes that fell short.
CREATE REL TABLE TOOK (
    FROM Situation TO Action, id INT64, q_pos DOUBLE, q_neg DOUBLE, q_best DOUBLE, tries INT64, errors INT64,
    successes INT64, fruitless INT64, next INT64
);

// The scope level: "I have worked here before".
// An action with slots for an episode's values. One that is not whole stands for the other uses of its tool.
CREATE NODE TABLE Pattern (
    id INT64 PRIMARY KEY, scope STRING, number INT64, name STRING, tool STRING, is_whole BOOLEAN,
    q_pos DOUBLE, q_neg DOUBLE, uses INT64, errors INT64
);
CREATE REL TABLE IS (FROM Action TO Pattern);
// How often one call followed another, and how many of those times were good ones. Episodes begin at "(start)".
CREATE REL TABLE `THEN` (FROM Pattern TO Pattern, id INT64, count INT64, merit DOUBLE);
// Something that is true of an episode at one moment, and how much it adds to the log-odds of a pattern.
CREATE NODE TABLE Fact (id INT64 PRIMARY KEY, scope STRING, name STRING);
CREATE REL TABLE SPEAKS_FOR (FROM Fact TO Pattern, weight DOUBLE);
// A kind of error, or a lesson that a person added. Under its condition, the share `firmness` of calls failed so.
CREATE NODE TABLE Failure (
    id INT64 PRIMARY KEY, scope STRING, number INT64, lesson STRING, tool STRING, error STRING, text STRING,
    condition STRING, firmness DOUBLE, fix STRING, errors INT64, episodes INT64, wasted INT64, worth DOUBLE,
    last_seen TIMESTAMP, is_lesson BOOLEAN, is_minor BOOLEAN, is_muted BOOLEAN
);
CREATE REL TABLE FAILS_WITH (FROM Pattern TO Failure, count INT64);
CREATE REL TABLE FIXED_BY (FROM Failure TO Pattern, count INT64);
