-- Text for an XML attribute or element. A parser would turn bare tabs and line ends into spaces.
CASE
    WHEN regexp_matches({text}, {forbidden})
    THEN error('an id or a group holds a character that XML forbids. Export to .parquet instead')
    ELSE ({text})
        .replace('&', '&amp;')
        .replace('<', '&lt;')
        .replace('>', '&gt;')
        .replace('"', '&quot;')
        .replace(chr(9), '&#9;')
        .replace(chr(10), '&#10;')
        .replace(chr(13), '&#13;')
END
