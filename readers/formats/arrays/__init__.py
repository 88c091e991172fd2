"""Arrays and matrices: NumPy's, SciPy's, MATLAB's and libsvm's."""
