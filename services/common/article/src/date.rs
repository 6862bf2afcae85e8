//! Reads a draft's date in the spellings that people use.

use jiff::{
    SignedDuration, Timestamp, civil,
    fmt::rfc2822,
    tz::{Offset, TimeZone},
};

/// `%m` and `%d` also read a single digit.
const DAYS: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
];
const TIMES: [&str; 3] = ["", " %H:%M", " %H:%M:%S"];
const OFFSETS: [&str; 2] = [" %z", " %:z"];

/// A day, or a time without an offset, is in UTC.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    match with_offset(text)
        .or_else(|| without_offset(text))
        .filter(has_full_year)
    {
        Some(time) => Ok(time),
        None => year_last(text),
    }
}

/// A draft's date as it is stored for the lists. A time without an offset is in the site's zone.
///
/// Midnight UTC stands for a whole day, wherever the site is, so that a change of zone moves no article to another
/// day. A time that happens to be that moment is stored a microsecond later.
pub fn to_store(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let as_utc = parse(text).ok()?;
    if !text.contains(':') || *zone == TimeZone::UTC {
        return Some(as_utc);
    }
    let time = with_offset(text.trim())
        .or_else(|| zone.to_timestamp(TimeZone::UTC.to_datetime(as_utc)).ok())?;
    time.checked_add(SignedDuration::from_micros(is_day(time).into()))
        .ok()
}

fn is_day(time: Timestamp) -> bool {
    TimeZone::UTC.to_datetime(time).time() == civil::Time::midnight()
}

/// A stored time as the public is told it: RFC 3339 to the second, with the offset of the site's zone.
pub fn to_show(stored: Timestamp, zone: &TimeZone) -> String {
    let start_of_day = zone.to_timestamp(TimeZone::UTC.to_datetime(stored)).ok();
    let time = start_of_day.filter(|_| is_day(stored)).unwrap_or(stored);
    match zone.to_offset(time) {
        Offset::UTC => format!("{time:.0}"),
        offset => format!("{:.0}", time.display_with_offset(offset)),
    }
}

/// One spelling for each moment: the day alone at midnight UTC, else RFC 3339.
pub fn spell(time: Timestamp) -> String {
    let full = time.to_string();
    full.strip_suffix("T00:00:00Z").unwrap_or(&full).to_owned()
}

/// Text that sorts as the times do.
pub fn sortable(time: Timestamp) -> String {
    format!("{time:.6}")
}

fn with_offset(text: &str) -> Option<Timestamp> {
    let spaced =
        |offset: &&str| Timestamp::strptime(format!("%Y-%m-%d %H:%M:%S{offset}"), text).ok();
    (text.parse().ok())
        .or_else(|| OFFSETS.iter().find_map(spaced))
        .or_else(|| Some(rfc2822::parse(text).ok()?.timestamp()))
}

fn without_offset(text: &str) -> Option<Timestamp> {
    let mut formats = DAYS
        .iter()
        .flat_map(|day| TIMES.map(|time| format!("{day}{time}")));
    let spelt = || formats.find_map(|format| civil::DateTime::strptime(format, text).ok());
    TimeZone::UTC
        .to_timestamp(text.parse().ok().or_else(spelt)?)
        .ok()
}

/// `01/02/03` is not the year 1.
fn has_full_year(time: &Timestamp) -> bool {
    TimeZone::UTC.to_datetime(*time).year() >= 1000
}

/// `25/12/2024` and `12/25/2024` each have one reading; `01/02/2024` has two.
fn year_last(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.replace(['.', '-'], "/");
    let read = |format: &str| {
        let day = civil::DateTime::strptime(format, &text).ok()?;
        TimeZone::UTC.to_timestamp(day).ok().filter(has_full_year)
    };
    match (read("%d/%m/%Y"), read("%m/%d/%Y")) {
        (Some(a), Some(b)) if a != b => {
            Err("could have the day or the month first; write YYYY-MM-DD")
        }
        (a, b) => a
            .or(b)
            .ok_or("is not a date; write YYYY-MM-DD or an RFC 3339 time"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_shown_on_the_day_that_its_author_meant() {
        for (text, zone, shown) in [
            (
                "2024-01-01T00:30:00+08:00",
                "Asia/Shanghai",
                "2024-01-01T00:30:00+08:00",
            ),
            (
                "2024-01-01 23:30",
                "Asia/Shanghai",
                "2024-01-01T23:30:00+08:00",
            ),
            (
                "2024-01-01",
                "America/Los_Angeles",
                "2024-01-01T00:00:00-08:00",
            ),
            (
                "2023-12-31T16:00:00-08:00",
                "America/Los_Angeles",
                "2023-12-31T16:00:00-08:00",
            ),
            ("2024-01-01T00:30:00+08:00", "UTC", "2023-12-31T16:30:00Z"),
        ] {
            let zone = TimeZone::get(zone).unwrap();
            assert_eq!(to_show(to_store(text, &zone).unwrap(), &zone), shown);
        }
    }

    #[test]
    fn common_spellings_mean_the_same_day() {
        let spellings = "2024-03-19|2024-3-19|2024/3/19|2024.03.19|2024年3月19日|March 19, 2024|\
            mar 19, 2024|19 March 2024|19-Mar-2024|19/03/2024|3/19/2024|19.03.2024|20240319|\
            2024-03-19 00:00|2024/3/19 0:00:00|2024-03-19T08:00:00+08:00|2024-03-19 08:00:00 +0800|\
            Tue, 19 Mar 2024 00:00:00 GMT| 2024-03-19T00:00:00.000Z ";
        for text in spellings.split('|') {
            assert_eq!(
                parse(text).map(spell).as_deref(),
                Ok("2024-03-19"),
                "{text}"
            );
        }
    }

    #[test]
    fn doubtful_dates_are_refused() {
        assert!(
            parse("01/02/2024")
                .unwrap_err()
                .contains("day or the month")
        );
        for text in ["", "soon", "2024-02-30", "01/02/03"] {
            assert!(parse(text).unwrap_err().contains("not a date"), "{text}");
        }
    }
}
