-- An apostrophe keeps a spreadsheet from running text as a formula. A signed number is harmless.
CASE
    WHEN regexp_matches({text}, {formula}) AND NOT regexp_full_match({text}, '[+-][0-9.]+')
    THEN '''' || {text}
    ELSE {text}
END
