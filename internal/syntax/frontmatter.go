package syntax

import "strings"

// SplitFrontmatter cuts Markdown into its YAML, which starts at start, and its
// body without surrounding blank space. The body is nil if there is none. Only
// the first two --- lines count, so the body may have its own.
func SplitFrontmatter(file, text string) (yaml string, start Pos, body *Value, err error) {
	var number, offset, from int
	for line := range strings.Lines(text) {
		number, offset = number+1, offset+len(line)
		isFence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case start.Line == 0 && isFence:
			start, from = Pos{file, number + 1}, offset
		case start.Line == 0 && strings.TrimSpace(line) != "":
			return "", start, nil, Pos{file, number}.Errorf("the file has no frontmatter; start it with ---, then its settings, then --- and the prompt")
		case isFence:
			rest := text[offset:]
			if prompt := strings.TrimSpace(rest); prompt != "" {
				blank := strings.Count(rest[:strings.Index(rest, prompt)], "\n")
				body = &Value{Text: prompt, Pos: Pos{file, number + blank}, Block: true}
			}
			return text[from : offset-len(line)], start, body, nil
		}
	}
	if start.Line == 0 {
		return "", start, nil, Pos{file, 1}.Errorf("the file is empty; write an eval in it, or delete it")
	}
	return "", start, nil, Pos{file, start.Line - 1}.Errorf("the frontmatter is never closed; put a --- line between the settings and the prompt")
}
