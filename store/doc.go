// Package store defines the views that REST and GraphQL serve.
//
// A view's lists and maps are never nil, so that none is null in JSON.
package store
