-- Changes whenever the episodes do, and only then, so copies of a file that diverged cannot share it.
SELECT count(*), bit_xor(stamp), (SELECT list((name, value)) FROM file.settings) FROM file.episodes
