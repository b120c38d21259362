// Follows a LOAD FROM of rows (id, q_pos, q_neg), which is many times faster than UNWIND.
MATCH (p:Pattern {id: id}) SET p.q_pos = q_pos, p.q_neg = q_neg
