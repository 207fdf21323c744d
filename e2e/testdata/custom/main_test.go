package main

import (
	"testing"

	"github.com/gauge/gauge/gaugetest"
)

func TestEvals(t *testing.T) { gaugetest.Run(t) }
