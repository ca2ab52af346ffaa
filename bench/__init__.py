"""`make bench`: wherry beside its peers, each as a whole process, in one run."""
