package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/gauge/gauge/internal/syntax"
)

// EnvFile fills in what the environment lacks.
const EnvFile = ".env"

// loaded names the variables that came from the file, so that reading it again
// can change them.
var loaded struct {
	sync.Mutex
	names map[string]bool
}

func loadEnv() error {
	values, err := readEnv()
	if err != nil {
		return err
	}
	loaded.Lock()
	defer loaded.Unlock()
	before := loaded.names
	loaded.names = map[string]bool{}
	for name, value := range values {
		if before[name] || os.Getenv(name) == "" {
			if os.Setenv(name, value) != nil {
				return syntax.Pos{File: EnvFile}.Errorf("a line is not NAME=value; fix it, or start it with #")
			}
			loaded.names[name] = true
		}
	}
	for name := range before {
		if !loaded.names[name] {
			_ = os.Unsetenv(name) // It was set, so its name is valid.
		}
	}
	return nil
}

func readEnv() (map[string]string, error) {
	if info, err := os.Stat(EnvFile); errors.Is(err, fs.ErrNotExist) || info != nil && info.IsDir() { // A folder of that name is a Python environment.
		return nil, nil
	}
	text, err := syntax.ReadText(EnvFile)
	if err != nil {
		return nil, err
	}
	values, err := godotenv.Unmarshal(text + "\n")
	if err == nil {
		return values, nil
	}
	// The library's message quotes the rest of the file, keys and all.
	const longestValue = 500 // Lines, in quotes.
	lines, good := strings.SplitAfter(text+"\n", "\n"), 0
	for end := 1; end < len(lines) && end <= good+longestValue; end++ {
		if _, err := godotenv.Unmarshal(strings.Join(lines[good:end], "")); err == nil {
			good = end
		}
	}
	return nil, syntax.Pos{File: EnvFile, Line: good + 1}.Errorf("this line is not NAME=value, or has an unclosed quote; fix it, or start it with #")
}
