package dev.resilience.internal.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTextTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.b=1 | a.b | 1
            a.b = 1 | a.b | 1
            a.b = "x y" | a.b | x y
            a.b=“1” | a.b | 1
            a.b: 1 | a.b | 1
            a.b 100 per second | a.b | 100 per second
            a.下单　＝　５０/秒 | a.下单 | ５０/秒
            a.b：P2 | a.b | P2
            http.deny=user:张三, ip:2001:db8::1 | http.deny | user:张三, ip:2001:db8::1
            a.include:header:X-Beta=1 | a.include | header:X-Beta=1
            http.deny=user:\\u5f20\\u4e09 | http.deny | user:张三
            http.deny=user:CORP\\tom,user\\:a\\\\b | http.deny | user:CORP\\tom,user:a\\b
            a.path=/p/{id:\\d+} | a.path | /p/{id:\\d+}
            http.deny= | http.deny | ''
            rate-limits.a.overrides[user:John Smith] = 5/s | rate-limits.a.overrides[user:John Smith] | 5/s
            rate-limits.a.overrides[user\\:ann]=5/s | rate-limits.a.overrides[user:ann] | 5/s
            rate-limits.a.overrides[YQ==]=5/s | rate-limits.a.overrides[YQ==] | 5/s
            rate-limits.a.overrides[k=v]: 5/s | rate-limits.a.overrides[k=v] | 5/s
            rate-limits.a.overrides[ip:::1] 5/s | rate-limits.a.overrides[ip:::1] | 5/s
            rate-limits.a.overrides[42]=5/s | rate-limits.a.overrides[42] | 5/s
            rate-limits.a.overrides.user:ann=5/s | rate-limits.a.overrides.user:ann | 5/s
            rate-limits.a.overrides.user:ann: 5/s | rate-limits.a.overrides.user:ann | 5/s
            rate-limits.a.overrides.SKU-1 5/s | rate-limits.a.overrides.SKU-1 | 5/s
            """)
    void aLineIsReadAsItsAuthorMeantIt(String line, String key, String value) {
        assertThat(SettingsText.parse(line)).containsExactly(entry(key, value));
    }

    @Test
    void commentsBlankLinesContinuationsListItemsAndExactRepeatsAreAccepted() {
        String text = "\ufeff# 大促 \\\r\n  a=1\r\n\r\n! old\rb=x,\\\n    y\nc[10]=z\nc[2]=y\na=1\n";
        assertThat(SettingsText.parse(text)).containsExactly(entry("a", "1"), entry("b", "x,y"), entry("c", "y,z"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a=1;b=2;a=3 | Line 3 of settings sets a to "3", and another line sets it to "1"
            a=1;oops | Line 2 of settings, "oops", needs a key and a value
            =1 | Line 1
            a=1;a[0]=2 | another line
            ;# nothing | settings is empty
            """)
    void aMistakeIsNamedWithItsLine(String lines, String message) {
        assertThatThrownBy(() -> SettingsText.parse(lines.replace(';', '\n'))).hasMessageContaining(message);
    }
}
