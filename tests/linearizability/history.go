package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"

	"github.com/anishathalye/porcupine"
)

// A call is one line of a history. A key that does not exist has the empty value, and no value is written twice.
type call struct {
	Client int    `json:"client"`
	Key    string `json:"key"`
	// "read", "write" or "swap".
	Kind string `json:"kind"`
	// What a write or a swap puts, and what a swap must find.
	Value    string `json:"value"`
	Expected string `json:"expected"`
	// In nanoseconds, on one clock for all clients.
	Began int64 `json:"began"`
	// Nil if the call failed. It may then have taken effect, or may yet.
	Answer *answer `json:"answer"`
}

type answer struct {
	At int64 `json:"at"`
	// What the key held just before. Every kind of call reports that.
	Found   string `json:"found"`
	Swapped bool   `json:"swapped"`
}

func readHistory(path string) ([]call, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var calls []call
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var next call
		if err := decoder.Decode(&next); err != nil {
			return nil, fmt.Errorf("%s, call %d: %w", path, len(calls)+1, err)
		}
		calls = append(calls, next)
	}
	return calls, nil
}

// Each call with no answer would double the orders to try. So one is left out if no answer has its value:
// it could then have come after all the others. A swap expects only a value that some answer had.
func operationsByKey(calls []call) map[string][]porcupine.Operation {
	wasFound := map[string]bool{}
	for _, each := range calls {
		if each.Answer != nil {
			wasFound[each.Answer.Found] = true
		}
	}

	byKey := map[string][]porcupine.Operation{}
	for _, each := range calls {
		ended := int64(math.MaxInt64)
		if each.Answer != nil {
			ended = each.Answer.At
		} else if each.Kind == "read" || !wasFound[each.Value] {
			continue
		}
		operation := porcupine.Operation{ClientId: each.Client, Input: each, Call: each.Began, Return: ended}
		byKey[each.Key] = append(byKey[each.Key], operation)
	}
	return byKey
}
