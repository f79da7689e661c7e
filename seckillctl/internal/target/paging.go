package target

// Paging is embedded by a command that prints one page of a list.
type Paging struct {
	PageSize  int32  `default:"50" help:"How many to list, up to 1000."`
	PageToken string `placeholder:"TOKEN" help:"Go on from an earlier page."`
}
