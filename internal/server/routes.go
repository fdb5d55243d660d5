package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *Server) addRoutes() {
	config := huma.DefaultConfig("habitcast", "1")
	// huma's page of docs loads from the network, and its own handler of the description is not safe for concurrent use.
	config.DocsPath, config.OpenAPIPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	if s.access.tokenHash != nil {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		config.Security = []map[string][]string{{"token": {}}}
	}
	s.api = humago.New(s.mux, config)
	addOperation(s, forecastOperation)
	addOperation(s, assignOperation)
	addOperation(s, predictOperation)
	addOperation(s, sequenceScoreOperation)
	addOperation(s, pointScoreOperation)
	addOperation(s, etaOperation)
	addOperation(s, routeOperation)
	huma.Register(s.api, huma.Operation{OperationID: "models", Method: http.MethodGet, Path: "/v1/models", Summary: "List the models, with their summaries"}, s.listModels)

	description := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		text, err := description()
		if err != nil {
			writeProblem(w, problem(http.StatusInternalServerError, err.Error()))
			return
		}
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(text)
	})
	s.mux.HandleFunc("GET "+healthPath, serveHealth)
	s.mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	s.mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { writePage(w, http.StatusOK, s.frontPage()) })
	s.mux.HandleFunc("/", s.serveUnknown)
}

func (s *Server) serveUnknown(w http.ResponseWriter, r *http.Request) {
	if s.operations[r.URL.Path] != nil {
		w.Header().Set("Allow", http.MethodPost)
		writeProblem(w, problem(http.StatusMethodNotAllowed, "send this operation a POST with a JSON body"))
		return
	}
	writeProblem(w, problem(http.StatusNotFound, "there is no such operation; the front page and /openapi.json list them"))
}

type modelList struct {
	Models []modelInfo `json:"models"`
}

func (s *Server) listModels(context.Context, *struct{}) (*struct{ Body modelList }, error) {
	var list modelList
	for _, file := range s.catalogue.files {
		list.Models = append(list.Models, file.info())
	}
	return &struct{ Body modelList }{list}, nil
}

// operation is a command as the server offers it, for models of type M and requests of type R.
type operation[M served, R request] struct {
	// command is its name on the command line, and noun that of its models.
	command, noun, summary string
	// row has the columns of its table, for the OpenAPI description.
	row    reflect.Type
	answer func(m M, ctx context.Context, request *R, limits Limits) (answer, error)
}

func pathOf(command string) string { return "/v1/" + strings.ReplaceAll(command, " ", "/") }

// Bodies pass through huma as bytes. Decoding then counts as work, and happens once, not twice as
// under huma's validation.
type (
	rawRequest  struct{ RawBody []byte }
	rawResponse struct{ Body func(huma.Context) }
)

func addOperation[M served, R request](s *Server, op operation[M, R]) {
	schemas, path, working := s.api.OpenAPI().Components.Schemas, pathOf(op.command), newTurns(s.limits.Concurrent)
	s.operations[path] = &endpoint{working, s.metrics.of(op.command)}
	huma.Register(s.api, huma.Operation{
		OperationID: strings.ReplaceAll(op.command, " ", "-"), Method: http.MethodPost, Path: path, Summary: op.summary,
		Description: "The same as `habitcast " + op.command + "`.", MaxBodyBytes: s.limits.BodyBytes, BodyReadTimeout: s.limits.Time,
		Responses: map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{jsonType: {Schema: answerSchema(schemas, op.row)}}}},
	}, func(ctx context.Context, in *rawRequest) (*rawResponse, error) {
		if err := working.take(ctx); err != nil {
			return nil, s.problemOf(err)
		}
		defer working.giveBack()
		ctx, cancel := context.WithTimeout(ctx, s.limits.Time)
		defer cancel()
		body, err := op.run(ctx, s, in.RawBody)
		if err != nil {
			return nil, s.problemOf(err)
		}
		return &rawResponse{body.send}, nil
	})
	s.api.OpenAPI().Paths[path].Post.RequestBody.Content = map[string]*huma.MediaType{jsonType: {Schema: schemas.Schema(reflect.TypeFor[R](), true, "")}}
}

func (op operation[M, R]) run(ctx context.Context, s *Server, body []byte) (*encoded, error) {
	var request R
	if err := decode(body, &request, s.limits); err != nil {
		return nil, err
	}
	chosen, value, err := choose[M](s.catalogue, request.modelName(), op.noun)
	if err != nil {
		return nil, err
	}
	result, err := op.answer(value, ctx, &request, s.limits)
	if err != nil {
		return nil, err
	}
	return result.encode(chosen)
}
