//go:build !amd64 || purego

package simd

func native() []*Set { return nil }
