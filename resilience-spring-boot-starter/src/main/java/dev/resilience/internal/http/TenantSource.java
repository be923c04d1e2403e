package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the tenant's id comes from: a header, or else a claim of the user's token. */
public record TenantSource(boolean header, String name) {
    public static TenantSource valueOf(String text) {
        Matcher parts = Pattern.compile("(?i)header\\s*:\\s*([\\w.-]+)|claim\\s*:\\s*(\\S+)")
                .matcher(Text.fold(text).strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("this must be header:<name> or claim:<name>, such as claim:tenant_id.");
        }
        return parts.group(1) != null
                ? new TenantSource(true, parts.group(1))
                : new TenantSource(false, parts.group(2));
    }

    @Override
    public String toString() {
        return (header ? "header:" : "claim:") + name;
    }
}
