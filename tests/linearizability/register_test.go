package main

import (
	"testing"

	"github.com/anishathalye/porcupine"
)

func write(value string, began int64, got *answer) call {
	return call{Kind: "write", Value: value, Began: began, Answer: got}
}

func swap(expected, value string, began int64, got *answer) call {
	return call{Kind: "swap", Expected: expected, Value: value, Began: began, Answer: got}
}

func read(found string, began, ended int64) call {
	return call{Kind: "read", Began: began, Answer: &answer{At: ended, Found: found}}
}

func TestOnlyAHistoryThatOneCopyCouldHaveGivenPasses(t *testing.T) {
	first := write("a", 0, &answer{At: 1})
	second := write("b", 2, &answer{At: 5, Found: "a"})
	won := &answer{At: 5, Found: "a", Swapped: true}

	table := []struct {
		name   string
		calls  []call
		passes bool
	}{
		{"a fresh read", []call{first, second, read("b", 6, 7)}, true},
		{"one stale read", []call{first, second, read("a", 6, 7)}, false},
		{"an old value during the write", []call{first, second, read("a", 3, 4)}, true},
		{"a lost write", []call{first, second, write("c", 6, &answer{At: 7, Found: "a"})}, false},
		{"a value that nobody wrote", []call{first, read("x", 2, 3)}, false},
		{"one swap wins", []call{first, swap("a", "b", 2, won), swap("a", "c", 2, &answer{At: 5, Found: "b"})}, true},
		{"two swaps win", []call{first, swap("a", "b", 2, won), swap("a", "c", 2, won)}, false},
		{"a failed write that never came", []call{first, write("b", 2, nil), read("a", 8, 9)}, true},
		{"one that came late", []call{first, write("b", 2, nil), read("a", 4, 5), read("b", 8, 9)}, true},
		{"one that came and went", []call{first, write("b", 2, nil), read("b", 4, 5), read("a", 8, 9)}, false},
		{"one that was read before it was sent", []call{first, read("b", 2, 3), write("b", 4, nil)}, false},
	}
	for _, row := range table {
		passes := porcupine.CheckOperations(register, operationsByKey(row.calls)[""])
		if passes != row.passes {
			t.Errorf("%s: passes is %v", row.name, passes)
		}
	}
}
