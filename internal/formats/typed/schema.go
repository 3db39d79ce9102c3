package typed

// A Schema collects the columns of a table as its container walks the fields, depth first.
type Schema struct {
	Columns []Column
	inMap   *Map
}

// Field returns the name of a field of a struct.
func (s *Schema) Field(parent, field string) string {
	if s.inMap != nil {
		return parent + "." + field
	}
	return Join(parent, field)
}

// Leaf adds a column.
func (s *Schema) Leaf(name string) { s.Columns = append(s.Columns, Column{Name: name, Map: s.inMap}) }

// Map adds the keys of a map whose entries are at the given depth, and has its values
// walked. It reports false within another map, where it is to be taken as a list of structs.
func (s *Schema) Map(name string, depth int, walkValues func()) bool {
	if s.inMap != nil {
		return false
	}
	s.inMap = &Map{name, len(s.Columns), depth}
	s.Columns = append(s.Columns, Column{Name: name, Keys: true})
	walkValues()
	s.inMap = nil
	return true
}
