"""The public functions of `idiomine.mt`: they validate arguments, guard outputs and call the other packages."""
