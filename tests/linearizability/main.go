// Checks with Porcupine that a history of reads, writes and compare-and-swaps on etcd is linearizable.
//
//	linearizability HISTORY.jsonl
//
// It exits with 0 if the history is, 1 if it is not, and 2 if that could not be decided.
// For a key whose history is not, it writes a picture of that history beside the file.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

const timeForOneKey = 10 * time.Minute

func main() {
	if len(os.Args) != 2 {
		giveUp("usage: linearizability HISTORY.jsonl")
	}
	path := os.Args[1]
	calls, err := readHistory(path)
	if err != nil {
		giveUp(err)
	}
	if len(calls) == 0 {
		giveUp(path + " has no calls")
	}

	for key, operations := range operationsByKey(calls) {
		switch porcupine.CheckOperationsTimeout(register, operations, timeForOneKey) {
		case porcupine.Unknown:
			giveUp("the history of " + key + " took too long to check")
		case porcupine.Illegal:
			fmt.Printf("the history of %s is not linearizable\n", key)
			draw(operations, path+".html")
			os.Exit(1)
		}
	}
	fmt.Printf("%d calls are linearizable\n", len(calls))
}

func draw(operations []porcupine.Operation, path string) {
	_, info := porcupine.CheckOperationsVerbose(register, operations, timeForOneKey)
	if err := porcupine.VisualizePath(register, info, path); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func giveUp(cause any) {
	fmt.Fprintln(os.Stderr, cause)
	os.Exit(2)
}
