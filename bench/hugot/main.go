// Command hugot times hugot as peers.py times the Python peers, with the same arguments and output.
package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/daulet/tokenizers"
	"github.com/knights-analytics/hugot"
	"github.com/knights-analytics/hugot/options"
	"github.com/knights-analytics/hugot/pipelines"
	"golang.org/x/sync/errgroup"
)

const latencySamples = 100

type setting struct {
	Graph   string `json:"graph"`
	Batch   int    `json:"batch"`
	Workers int    `json:"workers"`
}

type peer struct {
	setting
	pipeline  *pipelines.TextClassificationPipeline
	tokenizer *tokenizers.Tokenizer
}

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: hugot WORK SETTING FILE MESSAGES, with ONNX Runtime's folder in ONNXRUNTIME_DIR")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, work, settingJSON, file, messages string) error {
	var p peer
	texts, readErr := readTexts(file)
	count, countErr := strconv.Atoi(messages)
	if err := errors.Join(readErr, countErr, json.Unmarshal([]byte(settingJSON), &p.setting)); err != nil {
		return err
	}
	if err := p.load(ctx, work); err != nil {
		return err
	}
	all := slices.Repeat(texts, 1+count/len(texts))[:count]
	// Sorting by tokens, which hugot leaves to its caller, is not timed: it would tokenize twice.
	order := p.longestFirst(all)
	if _, err := p.classify(ctx, all, order[:count/10]); err != nil { // warms up
		return err
	}
	var lone []float64
	for i := range min(latencySamples, count/10) {
		start := time.Now()
		if _, err := p.classify(ctx, all, []int{i}); err != nil {
			return err
		}
		lone = append(lone, 1000*time.Since(start).Seconds())
	}
	start := time.Now()
	answers, err := p.classify(ctx, all, order)
	rate := float64(count) / time.Since(start).Seconds()
	return cmp.Or(err, json.MarshalWrite(os.Stdout, map[string]any{"pipeline_rate": rate, "pipeline_ms": lone, "answers": answers[:min(count, len(texts))]}))
}

// load follows the advice on throughput in hugot's README.
func (p *peer) load(ctx context.Context, work string) error {
	session, err := hugot.NewORTSession(ctx, options.WithOnnxLibraryPath(os.Getenv("ONNXRUNTIME_DIR")),
		options.WithInterOpNumThreads(1), options.WithIntraOpNumThreads(1), options.WithMemPattern(false))
	if err != nil {
		return err
	}
	if p.tokenizer, err = tokenizers.FromFile(work + "/tokenizer.json"); err != nil {
		return err
	}
	p.pipeline, err = hugot.NewPipeline(session, hugot.TextClassificationConfig{ModelPath: work, OnnxFilename: p.Graph, Name: "intents"})
	return err
}

func (p *peer) longestFirst(texts []string) []int {
	order, lengths := make([]int, len(texts)), make([]int, len(texts))
	for i, text := range texts {
		tokens, _ := p.tokenizer.Encode(text, false)
		order[i], lengths[i] = i, len(tokens)
	}
	slices.SortFunc(order, func(a, b int) int { return lengths[b] - lengths[a] })
	return order
}

func (p *peer) classify(ctx context.Context, texts []string, order []int) ([]string, error) {
	answers := make([]string, len(texts))
	var group errgroup.Group
	group.SetLimit(p.Workers)
	for rows := range slices.Chunk(order, p.Batch) {
		group.Go(func() error {
			var batch []string
			for _, row := range rows {
				batch = append(batch, texts[row])
			}
			output, err := p.pipeline.RunPipeline(ctx, batch)
			for i := 0; err == nil && i < len(rows); i++ {
				answers[rows[i]] = output.ClassificationOutputs[i][0].Label
			}
			return err
		})
	}
	return answers, group.Wait()
}

func readTexts(path string) (texts []string, err error) {
	data, err := os.ReadFile(path)
	for decoder := jsontext.NewDecoder(strings.NewReader(string(data))); err == nil; {
		var row struct {
			Text string `json:"text"`
		}
		if err = json.UnmarshalDecode(decoder, &row); errors.Is(err, io.EOF) {
			return texts, nil
		}
		texts = append(texts, strings.ToLower(row.Text))
	}
	return nil, err
}
