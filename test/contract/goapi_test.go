package contract

import (
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"tidegate.dev/tidegate/test/internal/rig"
)

// releasedCommit is the latest release. Programs that compile against it must compile against this tree.
const releasedCommit = "4074c406e3401e23017e4ac2ea88df068ce17112"

func TestTheGoAPIKeepsWhatWasReleased(t *testing.T) {
	released := loadModule(t, checkOutRelease(t))
	current := loadModule(t, "../..")
	for _, message := range goAPIBreaks(released, current) {
		t.Error(message)
	}
}

// checkOutRelease returns a folder with the released source. The Makefile builds with -trimpath, so the build
// cache serves that source again although the folder is a new one in each run.
func checkOutRelease(t *testing.T) string {
	dir := t.TempDir()
	archive := filepath.Join(t.TempDir(), "release.tar")
	out, err := exec.Command("git", "-C", "../..", "archive", "--output", archive, releasedCommit).CombinedOutput()
	if err != nil {
		t.Fatalf("This test needs commit %s, which a source archive or a shallow clone lacks. "+
			"Clone the repository, or run git fetch --unshallow.\n%v: %s", releasedCommit, err, out)
	}
	output(t, exec.Command("tar", "-xf", archive, "-C", dir))
	return dir
}

// loadModule returns the types of every package of the module in dir, as the compiler exports them.
func loadModule(t *testing.T, dir string) []*types.Package {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, "./...")
	rig.Must(t, err)
	if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		t.Fatalf("the module in %s does not compile", dir)
	}
	var module []*types.Package
	for _, pkg := range loaded {
		module = append(module, pkg.Types)
	}
	return module
}

// goAPIBreaks lists the changes between two versions of a module that can stop a program from compiling.
// It modifies the types of both, so each must be loaded afresh for a call.
func goAPIBreaks(before, after []*types.Package) []string {
	var breaks []string
	for _, old := range before {
		kept := slices.ContainsFunc(after, func(pkg *types.Package) bool {
			return pkg.Path() == old.Path() && isPublic(pkg)
		})
		if isPublic(old) && !kept {
			breaks = append(breaks, "package "+old.Path()+": removed")
		}
	}
	tidy := strings.NewReplacer(flatPath+".", "", exportedPrefix, "")
	for _, change := range apidiff.Changes(flatten(before), flatten(after)).Changes {
		if !change.Compatible {
			breaks = append(breaks, tidy.Replace(change.Message))
		}
	}
	return breaks
}

// isPublic reports whether another module can import the package. The folder test has only tests.
func isPublic(pkg *types.Package) bool {
	folders := strings.Split(pkg.Path(), "/")
	return pkg.Name() != "main" && !slices.Contains(folders, "internal") && !slices.Contains(folders, "test")
}

const (
	// flatPath is the import path of a flattened module.
	flatPath = "(flat)"
	// exportedPrefix starts every name in a flattened module, because apidiff skips names that start in lower case.
	exportedPrefix = "API:"
)

// flatten merges a module into one package, which declares what the public packages export under qualified names.
//
// apidiff compares the fields and methods of a type only if the package under comparison defines it. It compares
// any other type by import path and name, so a type that moves to another package and leaves an alias behind
// would count as a break, and its members would go unchecked. Within one package, apidiff follows aliases and
// insists that an old type maps to the same new type wherever it is used.
func flatten(module []*types.Package) *types.Package {
	flat := types.NewPackage(flatPath, "flat")
	for _, pkg := range module {
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			public := isPublic(pkg) && object.Exported()
			moved := redeclare(object, flat, exportedPrefix+pkg.Path()+"."+name)
			if public {
				flat.Scope().Insert(moved)
			}
		}
	}
	return flat
}

// redeclare returns the object as a member of pkg, under a new name.
func redeclare(object types.Object, pkg *types.Package, name string) types.Object {
	switch object := object.(type) {
	case *types.Const:
		return types.NewConst(token.NoPos, pkg, name, object.Type(), object.Val())
	case *types.Func:
		return types.NewFunc(token.NoPos, pkg, name, object.Signature())
	case *types.TypeName:
		// Every use of a type points to this one declaration, so overwriting it moves them all.
		*object = *types.NewTypeName(token.NoPos, pkg, name, object.Type())
		return object
	default:
		return types.NewVar(token.NoPos, pkg, name, object.Type())
	}
}
