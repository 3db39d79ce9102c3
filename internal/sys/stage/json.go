package stage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// How encoding/json writes a byte that is not UTF-8, and NUL.
var jsonInvalid, jsonNUL = []byte(`\ufffd`), []byte(`\u0000`)

// marshal is json.Marshal, but keeps strings that are not UTF-8, as any path may be.
func marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if !bytes.Contains(data, jsonInvalid) && !bytes.Contains(data, jsonNUL) {
		return data, err
	}
	return json.Marshal(mapped(reflect.ValueOf(value), text.Escape).Interface())
}

func unmarshal(data []byte, value any) error {
	err := json.Unmarshal(data, value)
	if err == nil && bytes.Contains(data, jsonNUL) {
		mapStrings(reflect.ValueOf(value).Elem(), text.Unescape)
	}
	return err
}

// mapped returns a copy of v after mapStrings.
func mapped(v reflect.Value, f func(string) string) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	mapStrings(clone, f)
	return clone
}

// mapStrings applies f to the strings that JSON holds of v. What v points to is copied first.
func mapStrings(v reflect.Value, f func(string) string) {
	if v.IsZero() || !v.CanSet() && v.Kind() != reflect.Struct {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(f(v.String()))
	case reflect.Pointer:
		v.Set(mapped(v.Elem(), f).Addr())
	case reflect.Interface:
		v.Set(mapped(v.Elem(), f))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			mapStrings(v.Index(i), f)
		}
	case reflect.Map:
		clone := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			clone.SetMapIndex(mapped(key, f), mapped(value, f))
		}
		v.Set(clone)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" {
				mapStrings(value, f)
			}
		}
	}
}

func readJSON(path string, value any) error {
	data, err := limit.ReadFile(path)
	if err != nil {
		return err
	}
	if err := unmarshal(data, value); err != nil {
		return damaged(path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(path, append(data, '\n'))
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); delete its job's folder and start again", path, cause)
}
