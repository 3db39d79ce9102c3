package testenv

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Tab is a page in headless Chromium, which a test uses as a person would. It
// speaks the DevTools protocol through pipes. A script's error fails the test,
// and so does a request for anything but the page.
type Tab struct {
	t        testing.TB
	commands *os.File
	answers  *bufio.Reader
	address  string
	session  string
	lastID   int
	loaded   bool
}

type object = map[string]any

// OpenTab opens a page in a window of a desktop's size.
func OpenTab(t testing.TB, page string) *Tab {
	t.Helper()
	tab := &Tab{t: t, address: fileURL(t, page)}
	chromium := exec.Command(Program(t, "chromium"), append(chromiumFlags(t), "--remote-debugging-pipe")...)
	theirIn, commands, err := os.Pipe()
	tab.check(err)
	answers, theirOut, err := os.Pipe()
	tab.check(err)
	chromium.ExtraFiles = []*os.File{theirIn, theirOut}
	// Waiting for its output to end waits for its helpers too, which write to the profile.
	chromium.Stderr, chromium.WaitDelay = io.Discard, 20*time.Second
	tab.check(chromium.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		commands.Close() // which ends the browser
		defer time.AfterFunc(time.Minute, func() { _ = chromium.Process.Kill() }).Stop()
		_ = chromium.Wait()
		answers.Close()
	})
	tab.check(answers.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	tab.commands, tab.answers = commands, bufio.NewReader(answers)

	var ids struct{ TargetID, SessionID string }
	tab.call("Target.createTarget", object{"url": "about:blank"}, &ids)
	tab.call("Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids)
	tab.session = ids.SessionID
	for _, domain := range []string{"Page", "Runtime", "Network"} {
		tab.call(domain+".enable", nil, nil)
	}
	tab.Resize(1160, 760)
	tab.open("Page.navigate", object{"url": tab.address})
	return tab
}

func (tab *Tab) check(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal("Chromium: ", err)
	}
}

func (tab *Tab) call(method string, params object, result any) {
	tab.t.Helper()
	tab.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{tab.lastID, method, params, tab.session})
	tab.check(err)
	_, err = tab.commands.Write(append(command, 0))
	tab.check(err)
	for tab.receive(result) != tab.lastID {
	}
}

// receive reads an answer or an event, and returns its id.
func (tab *Tab) receive(result any) int {
	tab.t.Helper()
	text, err := tab.answers.ReadBytes(0)
	tab.check(err)
	message := struct {
		ID            int
		Method        string
		Result, Error any
		Params        struct{ Request struct{ URL string } }
	}{Result: result}
	tab.check(json.Unmarshal(text[:len(text)-1], &message))
	if url := message.Params.Request.URL; message.Error != nil || message.Method == "Runtime.exceptionThrown" || url != "" && url != tab.address {
		tab.t.Fatalf("Chromium: %s", text)
	}
	tab.loaded = tab.loaded || message.Method == "Page.loadEventFired"
	return message.ID
}

// Load reloads the page.
func (tab *Tab) Load() { tab.open("Page.reload", nil) }

func (tab *Tab) open(method string, params object) {
	tab.loaded = false
	tab.call(method, params, nil)
	for !tab.loaded {
		tab.receive(nil)
	}
	tab.Await("document.querySelector('h1')")
	if tab.Eval("!!document.getElementById('injected')") == "true" {
		tab.t.Error("Markup took effect")
	}
}

// Resize sets the window's size. A narrow or a low one is a phone's.
func (tab *Tab) Resize(width, height int) {
	phone := min(width, height) < 500
	tab.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}, nil)
	tab.call("Emulation.setTouchEmulationEnabled", object{"enabled": phone}, nil)
}

// Eval returns the value of a JavaScript expression as text.
func (tab *Tab) Eval(expression string) string {
	tab.t.Helper()
	var answer struct {
		Result           struct{ Value, Description any }
		ExceptionDetails any
	}
	tab.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}, &answer)
	if answer.ExceptionDetails != nil {
		tab.t.Fatalf("%s: %v", expression, answer.Result.Description)
	}
	return fmt.Sprint(answer.Result.Value)
}

// Await waits until a JavaScript condition holds.
func (tab *Tab) Await(condition string) {
	tab.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); tab.Eval("!!("+condition+")") != "true"; time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			tab.t.Fatalf("waited in vain for %s", condition)
		}
	}
}

// Text returns what a person can read in an element.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return tab.Eval(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// Centre returns the middle of an element, which it scrolls into view.
func (tab *Tab) Centre(selector string) (x, y float64) {
	tab.t.Helper()
	_, err := fmt.Sscan(tab.Eval(fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		(box.x + box.width / 2) + " " + (box.y + box.height / 2)
	}`, selector)), &x, &y)
	tab.check(err)
	return x, y
}

// Click clicks on an element with the mouse.
func (tab *Tab) Click(selector string) { tab.Drag(selector, selector) }

// Drag presses the mouse's button on one element, and lets go on another.
func (tab *Tab) Drag(from, to string) {
	for _, event := range [][2]string{{"mousePressed", from}, {"mouseMoved", to}, {"mouseReleased", to}} {
		x, y := tab.Centre(event[1])
		tab.call("Input.dispatchMouseEvent", object{"type": event[0], "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

// Tap touches an element with a finger.
func (tab *Tab) Tap(selector string) {
	x, y := tab.Centre(selector)
	tab.call("Input.dispatchTouchEvent", object{"type": "touchStart", "touchPoints": []object{{"x": x, "y": y}}}, nil)
	tab.call("Input.dispatchTouchEvent", object{"type": "touchEnd", "touchPoints": []object{}}, nil)
}

// Scroll puts a finger on an element, and draws it up the page.
func (tab *Tab) Scroll(selector string) {
	x, y := tab.Centre(selector)
	for i, kind := range []string{"touchStart", "touchMove", "touchMove", "touchEnd"} {
		tab.call("Input.dispatchTouchEvent", object{"type": kind, "touchPoints": []object{{"x": x, "y": y - 30*float64(i)}}}, nil)
	}
}

// Screenshot saves a picture of the window if CHESSMILL_SCREENSHOTS names a folder.
func (tab *Tab) Screenshot(name string) {
	if os.Getenv("CHESSMILL_SCREENSHOTS") != "" {
		tab.capture("Page.captureScreenshot", name+".png", nil)
	}
}

// Print returns the page as PDF, and saves it as Screenshot would.
func (tab *Tab) Print(name string, landscape bool) []byte {
	return tab.capture("Page.printToPDF", name+".pdf", object{"landscape": landscape})
}

func (tab *Tab) capture(method, name string, params object) []byte {
	var file struct{ Data []byte }
	tab.call(method, params, &file)
	if dir := os.Getenv("CHESSMILL_SCREENSHOTS"); dir != "" {
		tab.check(os.WriteFile(filepath.Join(dir, name), file.Data, 0o666))
	}
	return file.Data
}
