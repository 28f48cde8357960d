// Command program prints the path of each named program that the sandbox knows, and installs the missing ones.
package main

import (
	"context"
	"fmt"
	"os"

	"tidegate.dev/tidegate/k8s/sandbox"
)

func main() {
	code := 0
	for _, name := range os.Args[1:] {
		path, err := sandbox.Program(context.Background(), name, os.Stderr)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
			continue
		}
		fmt.Println(path)
	}
	os.Exit(code)
}
