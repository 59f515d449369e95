package lenient

// keyError is an error in the value of one key.
type keyError struct {
	key string
	error
}

func (e keyError) Unwrap() error { return e.error }

// At marks an error as being about a key, so that an editor can show it there. A nil error stays nil.
func At(key string, err error) error {
	if err == nil {
		return nil
	}
	return keyError{key, err}
}

// Problems gives the text of each marked error that err wraps or joins, by its key.
func Problems(err error) map[string]string {
	problems := map[string]string{}
	var walk func(error)
	walk = func(err error) {
		switch err := err.(type) { //nolint:errorlint // errors.As would find only the first.
		case keyError:
			problems[err.key] = err.Error()
		case interface{ Unwrap() []error }:
			for _, one := range err.Unwrap() {
				walk(one)
			}
		case interface{ Unwrap() error }:
			walk(err.Unwrap())
		}
	}
	walk(err)
	return problems
}
