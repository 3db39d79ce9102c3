package schema

// Only returns the schema of just the columns whose bits are set.
func (r *Rows) Only(bits uint32) *Rows {
	only := Rows{Schema: r.Schema}
	only.Fields = nil
	for _, c := range r.columns {
		if bits&c.bit != 0 {
			fields := r.Fields[c.from:c.to]
			c.from, c.to = len(only.Fields), len(only.Fields)+len(fields)
			only.Fields, only.columns = append(only.Fields, fields...), append(only.columns, c)
		}
	}
	return &only
}
