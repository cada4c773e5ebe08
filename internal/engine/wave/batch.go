package wave

// A Batch offers several waves of one workgroup to an engine at once. A short wave takes no longer to run
// than to hand over, so an engine gains much by going from one wave to the next by itself.
type Batch struct {
	Waves []*Wave

	// Launch is nil if the waves are all that their workgroup has left, and are ready to run.
	// Otherwise they have yet to start, as the workgroup's waves from First on.
	Launch *Launch
	First  int
	Group  Group

	// Following is how many more workgroups of the launch the engine may run, each after the last has ended.
	// It advances Group as it does.
	Following int

	// Progress is set by an engine that accepts the batch, even if it then panics.
	Progress Progress
}

// Progress says how far an engine has taken a [Batch].
type Progress struct {
	Passed  int // workgroups that have ended. The other fields describe the one after them
	Started int // how many of its waves the batch has started

	// A new wave that ends at once may pass its registers on to the next, so only some of Waves are in use.
	// Of those that have not ended, any before the last to run waits at a barrier, and any after it is ready.
	Occupied int
	Last     int
	Ended    uint32 // a bit for each but the last
}
