// Prints the file's number, the span and the final type of each constant expression that has one, outermost first.
package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
)

func main() {
	places := token.NewFileSet()
	var files []*ast.File
	for _, name := range os.Args[1:] {
		file, _ := parser.ParseFile(places, name, nil, 0)
		files = append(files, file)
	}
	info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	// The compiler reports any errors later, with the user's own file names.
	config := types.Config{Importer: importer.ForCompiler(places, "source", nil), Error: func(error) {}}
	own, _ := config.Check("main", places, files, &info)
	qualifier := func(other *types.Package) string {
		if other == own {
			return ""
		}
		return other.Name()
	}
	for number, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			expression, isExpression := node.(ast.Expr)
			if !isExpression || info.Types[expression].Value == nil {
				return true
			}
			// A whole constant beside a fraction becomes a fraction, as the W of W * 2.0 / 4 does.
			basic, isBasic := info.Types[expression].Type.(*types.Basic)
			if isBasic && basic.Info()&types.IsUntyped != 0 && basic.Kind() != types.UntypedFloat {
				return true
			}
			kind := types.TypeString(types.Default(info.Types[expression].Type), qualifier)
			fmt.Println(number, places.Position(node.Pos()).Offset, places.Position(node.End()).Offset, kind)
			return true
		})
	}
}
