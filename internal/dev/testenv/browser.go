package testenv

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Markup is a player's name that adds an element with the id "injected" to any
// page that fails to escape it.
const Markup = `"'></title></svg><b id=injected>A & B</b><script>document.body.id="injected"</script>`

// Browse opens a page in headless Chromium and returns the document as the browser then holds it,
// with entities decoded. It fails the test if Markup took effect, if the page refers to anything
// outside itself, or if it does not fit a desktop and a phone.
func Browse(t testing.TB, page string) string {
	t.Helper()
	tab := OpenTab(t, page)
	for _, width := range []int{1280, 390} {
		tab.Resize(width, 2400)
		tab.CheckFit()
		tab.Screenshot(fmt.Sprint(strings.ReplaceAll(t.Name(), "/", "-"), "-", width))
	}
	document := tab.Eval("document.querySelectorAll('tr span').forEach(word => word.replaceWith(word.textContent)); document.documentElement.outerHTML")
	for _, unwanted := range []string{`<b id="injected"`, `<body id=`, "<script", "<link", "<img", "<iframe"} {
		if strings.Contains(document, unwanted) {
			t.Errorf("%s holds %s", page, unwanted)
		}
	}
	return html.UnescapeString(document)
}

// faultsOfFit lists what is wrong with a page in its window.
const faultsOfFit = `{
	const faults = [], root = document.documentElement;
	if (root.scrollWidth > root.clientWidth) faults.push("it scrolls sideways");
	const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
	for (let text; text = texts.nextNode();) {
		const parent = text.parentElement;
		if (!text.data.trim() || parent.closest("svg, code") || !parent.checkVisibility()) continue;
		if (parseFloat(getComputedStyle(parent).fontSize) < 12) faults.push(text.data + " is too small");
		for (const number of text.data.matchAll(/(?<=^|[ (])[-+±]?\d[\d,.]*%?(?=$|[ )])/g)) {
			range.setStart(text, number.index);
			range.setEnd(text, number.index + number[0].length);
			if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) faults.push(number[0] + " is broken");
		}
	}
	faults.join("; ")
}`

// CheckFit fails the test if the page scrolls sideways, breaks a number over lines, or has text under 12 pixels.
func (tab *Tab) CheckFit() {
	tab.t.Helper()
	if faults := tab.Eval(faultsOfFit); faults != "" {
		tab.t.Errorf("at %s pixels: %s", tab.Eval("document.documentElement.clientWidth"), faults)
	}
}

// chromiumFlags keep a headless Chromium to itself, and off the network.
func chromiumFlags(t testing.TB) []string {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + t.TempDir(), "--hide-scrollbars",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium does not start as root otherwise
	}
	return flags
}

func fileURL(t testing.TB, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}
