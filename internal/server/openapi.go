package server

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// describe derives the OpenAPI description from the types that requests are decoded into.
func (s *Server) describe() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	api := &huma.OpenAPI{OpenAPI: "3.1.0", Info: &huma.Info{Title: "habitcast", Version: "1"}, Components: &huma.Components{Schemas: schemas}}
	if s.access.tokenHash != nil {
		api.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		api.Security = []map[string][]string{{"token": {}}}
	}
	schemaOf := func(t reflect.Type) *huma.Schema { return schemas.Schema(t, true, "") }
	responses := func(answer *huma.Schema) map[string]*huma.Response {
		return map[string]*huma.Response{
			"200":     {Description: "The answer", Content: map[string]*huma.MediaType{jsonType: {Schema: answer}}},
			"default": {Description: "A refusal", Content: map[string]*huma.MediaType{problemType: {Schema: schemaOf(reflect.TypeFor[problem]())}}},
		}
	}
	for _, op := range operations {
		api.AddOperation(&huma.Operation{
			OperationID: strings.ReplaceAll(op.command, " ", "-"), Method: http.MethodPost, Path: pathOf(op.command),
			Summary: op.summary, Description: "The same as `habitcast " + op.command + "`.",
			RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: schemaOf(op.request)}}},
			Responses:   responses(answerSchema(schemaOf(op.row))),
		})
	}
	api.AddOperation(&huma.Operation{
		OperationID: "models", Method: http.MethodGet, Path: modelsPath, Summary: "List the models, with their summaries",
		Responses: responses(schemaOf(reflect.TypeFor[modelList]())),
	})
	return api
}

func answerSchema(row *huma.Schema) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Required: []string{"model", "version", "rows", "notes"}, Properties: map[string]*huma.Schema{
		"model":   {Type: huma.TypeString},
		"version": {Type: huma.TypeString, Description: "The first 12 digits of the SHA-256 of the model file that answered."},
		"rows":    {Type: huma.TypeArray, Items: row, Description: "The command's table. An empty cell is null."},
		"summary": {Type: huma.TypeObject, Description: "For forecasts and assignments, what the command prints under --json."},
		"notes":   {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}, Description: "What was assumed or left out."},
	}}
}
