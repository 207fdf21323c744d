package promptfoo

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// prompt is one of a suite's prompts, still in Nunjucks.
type prompt struct {
	// name goes in the name of its eval's file.
	name         string
	system, user string
	// chat is set if it was a list of messages.
	chat   bool
	pos    syntax.Pos
	blocks []check
}

// prompts returns at least one prompt, and each has a name of its own.
func (im *importer) prompts(v *syntax.Value) (all []prompt) {
	if v != nil && v.Kind == syntax.Map { // Each key is a prompt, and its value a label.
		labelled := list()
		for i, key := range v.Keys {
			entry := mapping(field{"raw", text(key)}, field{"label", v.Items[i]})
			entry.Pos = v.Items[i].Pos
			labelled.Items = append(labelled.Items, entry)
		}
		v = labelled
	}
	for _, entry := range items(v) {
		all = append(all, im.promptEntry(entry)...)
	}
	if len(all) == 0 {
		all = []prompt{{user: "{{prompt}}", pos: syntax.Pos{File: im.path, Line: 1}}}
	}
	taken := uniqueNames{}
	for i := range all {
		all[i].name = taken.claim(cmp.Or(slug(all[i].name), strconv.Itoa(i+1)), "%s-%d")
	}
	return all
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(syntax.Clip(name, 40)), "-"), "-")
}

func (im *importer) promptEntry(entry *syntax.Value) []prompt {
	raw := cmp.Or(textOf(entry), textOf(entry.Get("raw")), textOf(entry.Get("id")))
	prompts, err := im.readPrompts(raw, entry.Pos)
	if err == nil && len(prompts) == 0 {
		err = entry.Pos.Errorf("the prompt is empty; write it in the eval")
	}
	if err != nil {
		prompts = []prompt{{user: "TODO: write the prompt", pos: entry.Pos, blocks: []check{im.lost(entry.Pos, err)}}}
	}
	blocks := im.unknownKeys(entry, []string{"id", "raw", "label", "display"})
	for i := range prompts {
		prompts[i].name = cmp.Or(textOf(entry.Get("label")), prompts[i].name)
		prompts[i].blocks = append(prompts[i].blocks, blocks...)
	}
	return prompts
}

var (
	promptPath    = regexp.MustCompile(`^(file://.*|[^\s{]+\.(txt|md|j2|jsonl?|ya?ml|csv))$`)
	promptProgram = regexp.MustCompile(`^(exec:|portkey://|langfuse://|helicone://)`)
	promptDivider = regexp.MustCompile(`(?m)^[ \t]*---[ \t]*$`)
)

func (im *importer) readPrompts(raw string, at syntax.Pos) (all []prompt, err error) {
	switch {
	case promptProgram.MatchString(raw) || isCode(raw) && (promptPath.MatchString(raw) || !strings.ContainsAny(raw, " \n{")):
		return nil, at.Errorf("the prompt %s comes from a program, which the import does not run; write its text in the eval", raw)
	case strings.TrimSpace(raw) == "":
		return nil, nil
	case !promptPath.MatchString(raw):
		return []prompt{im.prompt("", raw, at)}, nil
	}
	paths, err := im.matches(raw)
	for _, path := range paths {
		parts, err := im.promptFile(path)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			if strings.TrimSpace(part) != "" {
				all = append(all, im.prompt(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), part, syntax.Pos{File: path, Line: 1}))
			}
		}
	}
	return all, err
}

// promptFile returns the texts of the prompts in a file.
func (im *importer) promptFile(path string) ([]string, error) {
	content, err := im.readText(path)
	if err != nil {
		return nil, err
	}
	switch extension(path) {
	case ".txt":
		parts := promptDivider.Split(content, -1)
		for i, part := range parts {
			parts[i] = strings.TrimSpace(part)
		}
		return parts, nil
	case ".jsonl":
		return strings.Split(content, "\n"), nil
	case ".yaml", ".yml":
		if data, err := syntax.ParseYAML(syntax.Pos{}, content); err == nil && !data.Scalar() {
			content = data.String()
		}
		return []string{content}, nil
	case ".json", ".md", ".j2":
		return []string{content}, nil
	}
	return nil, syntax.Pos{File: path, Line: 1}.Errorf("prompts are not imported from this kind of file; save each in a .txt file")
}

// structured returns the data that promptfoo reads a prompt as, or nil for text.
func structured(raw string) *syntax.Value {
	data, err := syntax.ParseJSON([]byte(raw))
	if strings.HasPrefix(strings.TrimSpace(raw), "- role:") {
		data, err = syntax.ParseYAML(syntax.Pos{}, raw)
	}
	if err != nil || data.Scalar() {
		return nil
	}
	return data
}

func (im *importer) prompt(name, raw string, at syntax.Pos) prompt {
	p := prompt{name: name, user: raw, pos: at}
	data := structured(raw)
	if data == nil {
		return p
	}
	var roles []string
	for _, message := range items(data) {
		content := message.Get("content")
		if filled(content) == nil || content.Kind != syntax.String || isReference(content) || len(message.Keys) != 2 {
			p.user, p.blocks = raw, []check{im.lostf(at, "the prompt is data, and not a list of {role, content} texts; write it as scenario.system and prompt")}
			return p
		}
		role := textOf(message.Get("role"))
		if roles = append(roles, role); role == "system" {
			p.system = content.Text
		} else if role == "user" {
			p.user = content.Text
		}
	}
	if p.chat = true; !slices.Equal(roles, []string{"user"}) && !slices.Equal(roles, []string{"system", "user"}) {
		p.blocks = []check{im.lostf(at, "the chat's messages are %v, and an eval has one system text and one prompt; fold the others into those, or use turns", roles)}
	}
	return p
}
