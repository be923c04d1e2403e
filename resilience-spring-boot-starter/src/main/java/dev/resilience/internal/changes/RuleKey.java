package dev.resilience.internal.changes;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.http.HttpRule;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A key under an HTTP rule, a rate limit or a timeout: the three things that can be created and removed at run time.
 *
 * @param setting the rest of the key as it was typed, or empty if the key names the whole rule or guard
 */
record RuleKey(Type type, String name, String setting) {
    /** The settings of a limit that a change can set only if changes create the limit. */
    static final List<String> CREATION_SETTINGS = List.of("per", "shared", "standalone");

    private static final Pattern DOT = Pattern.compile("[.。．]");

    enum Type {
        LIMIT(Kind.RATE_LIMIT.key(), "rate"),
        RULE("http.rules", "path"),
        TIMEOUT(Kind.TIMEOUT.key(), "duration");

        final String prefix;
        final String required;

        Type(String prefix, String required) {
            this.prefix = prefix;
            this.required = required;
        }

        GuardKind kind() {
            return GuardKind.find(prefix).orElseThrow();
        }
    }

    static Optional<RuleKey> parse(String key) {
        String bare = KeyResolver.withoutPrefix(key);
        for (Type type : Type.values()) {
            int nameAt = type == Type.RULE ? 2 : 1;
            List<String> parts = List.of(DOT.split(bare, nameAt + 2));
            if (parts.size() > nameAt && Names.same(String.join(".", parts.subList(0, nameAt)), type.prefix)) {
                return Optional.of(new RuleKey(
                        type,
                        Text.fold(parts.get(nameAt)).strip(),
                        parts.size() > nameAt + 1 ? parts.get(nameAt + 1) : ""));
            }
        }
        return Optional.empty();
    }

    /** The {@link #id} of the rule or limit that a key belongs to, if any. */
    static Optional<String> parentId(String key) {
        return parse(key).flatMap(RuleKey::parent).map(RuleKey::id);
    }

    static RuleKey of(Type type, String name) {
        return new RuleKey(type, name, "");
    }

    /** The key without its setting, such as {@code http.rules.hot}. */
    String owner() {
        return type.prefix + "." + name;
    }

    /** The same for all spellings of {@link #owner}. */
    String id() {
        return Names.squash(owner());
    }

    String requiredKey() {
        return owner() + "." + type.required;
    }

    /** The timeout that a rule of this name has if it states one. */
    RuleKey timeout() {
        return of(Type.TIMEOUT, HttpRule.guardName(name));
    }

    /** For a timeout, the rule that it would belong to, if any. Anything else belongs to itself. */
    Optional<RuleKey> parent() {
        String prefix = Names.squash(HttpRule.guardName(""));
        if (type != Type.TIMEOUT) {
            return Optional.of(this);
        }
        String squashed = Names.squash(name);
        return squashed.startsWith(prefix)
                ? Optional.of(of(Type.RULE, squashed.substring(prefix.length())))
                : Optional.empty();
    }
}
