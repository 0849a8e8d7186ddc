package main

import (
	"fmt"

	"github.com/anishathalye/porcupine"
)

// The model of one key. Its state is the key's value.
var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		return step(state.(string), input.(call))
	},
	DescribeOperation: func(input, _ any) string {
		made := input.(call)
		return fmt.Sprintf("%s %q if %q: %+v", made.Kind, made.Value, made.Expected, made.Answer)
	},
}

// step says whether a call fits a key that holds `value`, and what the key holds afterwards.
func step(value string, made call) (bool, string) {
	swaps := made.Kind == "swap" && value == made.Expected
	if made.Answer != nil && (made.Answer.Found != value || made.Answer.Swapped != swaps) {
		return false, value
	}
	if made.Kind == "write" || swaps {
		return true, made.Value
	}
	return true, value
}
