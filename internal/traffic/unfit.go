package traffic

// Unfit is why a rollout cannot shift requests as its spec asks.
type Unfit struct {
	// Field is the path of what is at fault in the spec, such as batches[1].weight.
	Field string
	Why   string
}

func (u *Unfit) Error() string { return u.Field + ": " + u.Why }
