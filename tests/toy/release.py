from dpsql.releases import release


class Release(release.Release):
    needed = ("total",)
    objects = ("about", "spending", *needed)
    example = "FROM {}.total"
