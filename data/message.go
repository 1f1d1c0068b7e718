package data

import (
	"fmt"
	"strconv"
	"strings"
)

// quote shows text from a file, cut to a length that fits a message.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}

// list shows the first few of names.
func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return firstFew(len(names), func(i int) string { return quote(names[i]) })
}

func firstFew(n int, item func(i int) string) string {
	const most = 12
	var shown []string
	for i := range min(n, most) {
		shown = append(shown, item(i))
	}
	if n > most {
		shown = append(shown, fmt.Sprintf("and %d more", n-most))
	}
	return strings.Join(shown, ", ")
}

// count shows a number of things.
func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}
