"""`--append`: a table of counts that grows by new periods, and whose earlier figures never change.

Each append is a release of its own periods, with a charge of its own. Joining it to the series is
post-processing. `about.parameters["series"]` has one `Append` for each.
"""
