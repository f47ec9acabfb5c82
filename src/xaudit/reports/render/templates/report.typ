#let doc = json("document.json")
#let sans = "DejaVu Sans"
#let grey = rgb("#555d66")
#let inks = (warning: rgb("#8a5a00"), fails: rgb("#b3261e"), holds: rgb("#1b6b3a"), unknown: grey)

#set document(title: doc.title)
#set page(paper: "a4", margin: (x: 17mm, y: 20mm), footer: context text(font: sans, size: 7pt, fill: grey, grid(
  columns: (1fr, auto), column-gutter: 2em, doc.title, counter(page).display("1 of 1", both: true),
)))
#set text(font: ("Libertinus Serif", sans), size: 10.5pt, lang: "en", hyphenate: false)
#set heading(numbering: "1")
#show heading: set text(font: sans, size: 11pt)
#show heading: set block(above: 2em, below: 1em)
#show link: set text(fill: rgb("#0b5394"))

#let small(body, size: 7.2pt) = text(font: sans, size: size, body)
#let caption(kind, part) = small(size: 7.8pt, [*#kind #part.number.* #part.caption])

#let show-table(part) = {
  let text-columns = part.header.len() - part.numeric
  let longest(column) = calc.max(..(part.header, ..part.rows).map(row => row.at(column).len()))
  let is-prose(column) = column < text-columns and longest(column) > 34
  // Prose shares what the short columns leave.
  let widths = range(part.header.len()).map(column => {
    if is-prose(column) { calc.sqrt(longest(column)) * 1fr } else { auto }
  })
  if widths.all(width => width == auto) { widths.at(calc.max(text-columns - 1, 0)) = 1fr }
  let target(row) = part.links.at(str(row), default: none)
  let is-short = part.rows.len() <= 12
  let font-size = if part.header.len() > 7 { 6pt } else if part.header.len() > 6 { 6.6pt } else { 7.2pt }
  block(above: 1.5em, below: 0.6em, sticky: true, caption("Table", part))
  block(breakable: not is-short, sticky: is-short and part.notes.len() > 0, small(
    size: font-size,
    table(
      columns: widths,
      inset: (x: 3.5pt, y: 3.2pt),
      align: (x, y) => (if x >= text-columns { right } else { left }) + (if y == 0 { bottom } else { top }),
      stroke: (x, y) => (top: if y <= 1 { 0.6pt } else if part.rows.at(y - 1, default: ("",)).at(0) != "" { 0.3pt + luma(215) }),
      table.header(..part.header.map(strong)),
      ..part.rows.enumerate().map(((y, row)) => row.enumerate().map(((x, cell)) => table.cell(
        breakable: cell.len() > 400,
        if x == row.len() - 1 and target(y) != none { link(label(target(y)), cell) } else { cell },
      ))).flatten(),
      table.hline(stroke: 0.6pt),
    ),
  ))
  if part.notes.len() > 0 { block(above: 0.6em, small(size: 6.6pt, text(fill: grey, part.notes.join(" ")))) }
}

#text(font: sans, size: 16pt, weight: "bold", doc.title)
#block(above: 0.9em, below: 0.7em, small(size: 8pt, text(fill: grey, doc.subtitle)))
#line(length: 100%)
#if doc.description != none { par(doc.description) }
#par(strong(doc.headline))
#for (outcome, title, statements) in doc.verdicts {
  block(stroke: (left: 2.5pt + inks.at(outcome)), inset: (left: 6pt), small(size: 7.6pt, table(
    columns: (auto, 14%, 1fr), stroke: none, inset: (x: 3.5pt, y: 2.5pt),
    table.header(table.cell(colspan: 3, text(fill: inks.at(outcome), size: 9pt, strong(title)))),
    ..statements.map(statement => (
      strong(statement.about), text(fill: grey, statement.topic), statement.text,
    ).map(table.cell.with(breakable: false))).flatten(),
  )))
}
#block(breakable: false, outline())

#for section in doc.sections {
  [#heading(section.title) #label(section.key)]
  for part in section.blocks {
    if part.kind == "paragraph" {
      par(part.text)
    } else if part.kind == "table" {
      show-table(part)
    } else {
      block(breakable: false, above: 1.5em, width: 100%, {
        align(center, image(part.file, alt: part.caption))
        caption("Figure", part)
      })
    }
  }
}
