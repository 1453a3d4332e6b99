// Reads a made-up catalogue with xml-rs, and writes its events again. usage: xml-rs ROUNDS
use xml::reader::{EventReader, XmlEvent};
use xml::writer::EmitterConfig;

fn main() {
    let mut text = String::from("<?xml version='1.0'?><all xmlns:p='urn:price'>\n");
    for i in 0..40 {
        let rest = if i % 5 == 0 { "<!-- sold out --><note><![CDATA[a < b]]></note>" } else { "<stock/>" };
        text += &format!("<item id='{i}' p:net=\"{}.50\"><name>Caf\u{e9} &amp; tea {i}</name>{rest}</item>\n", i * 7 % 90);
    }
    text += "</all>";
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut sum = 0;
    for _ in 0..rounds {
        let mut writer = EmitterConfig::new().perform_indent(true).create_writer(Vec::new());
        for event in EventReader::new(text.as_bytes()) {
            let event = event.unwrap();
            if let XmlEvent::StartElement { attributes, .. } = &event {
                sum += attributes.len();
            }
            if let Some(written) = event.as_writer_event() {
                writer.write(written).unwrap();
            }
        }
        sum += writer.into_inner().len();
    }
    println!("{sum}");
}
