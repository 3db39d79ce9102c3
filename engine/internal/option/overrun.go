package option

// Overrun reports whether a search should be stopped for going far past its
// limit of nodes, which some engines ignore. Reports do not depend on timing, so
// stopping at the first such one after the first iteration is repeatable.
func Overrun(limit, nodes int64, depth int) bool {
	return limit > 0 && nodes > 2*limit+1000 && depth > 1
}
