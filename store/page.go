package store

// Page is one part of an ordered list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false" doc:"The items of this page."`
	Next  string `json:"next,omitempty" doc:"The cursor to send as after for the next page. It is absent on the last page."`
	Total int32  `json:"total" doc:"How many items the whole list has."`
	// First and Last are the cursors of this page's own items, which Relay asks for.
	First string `json:"-"`
	Last  string `json:"-"`
	// CursorAt makes the cursor of one item. Only GraphQL's edges need them all.
	CursorAt func(index int) string `json:"-"`
	Staleness
}
