//go:build nvidia

package cuda

var CompileSource = compile
