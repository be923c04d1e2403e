package dev.resilience.core.internal;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Every guard and section of one engine, by the key of its settings. */
final class SettingsIndex {
    /** A key is split before it is normalized, since it may end in exact text. */
    private static final Pattern DOT = Pattern.compile("[.。．]");

    private final Map<String, LiveSettings<?>> byKey = new ConcurrentSkipListMap<>();

    /** Returns false if its key is taken. */
    boolean add(LiveSettings<?> owner) {
        return byKey.putIfAbsent(Names.squash(owner.key()), owner) == null;
    }

    boolean remove(LiveSettings<?> owner) {
        return byKey.remove(Names.squash(owner.key()), owner);
    }

    Stream<LiveSettings<?>> sections() {
        return byKey.values().stream().filter(each -> !(each instanceof NamedGuard));
    }

    Stream<NamedGuard<?>> guards() {
        return byKey.values().stream().filter(NamedGuard.class::isInstance).map(each -> (NamedGuard<?>) each);
    }

    Optional<NamedGuard<?>> find(GuardKind kind, String name) {
        return Optional.ofNullable((NamedGuard<?>) byKey.get(Names.squash(kind.key() + "." + name)));
    }

    NamedGuard<?> get(GuardKind kind, String name) {
        return find(kind, name).orElseThrow(() -> {
            List<String> known = guards().filter(each -> each.kind().equals(kind))
                    .map(NamedGuard::name)
                    .toList();
            return new IllegalArgumentException(
                    "There is no \"" + name + "\" among the " + kind.key() + "." + Names.suggest(name, known));
        });
    }

    /** The eligible guards of every kind with this name. Throws {@link IllegalArgumentException} if there is none. */
    List<NamedGuard<?>> named(String name, Predicate<NamedGuard<?>> eligible) {
        List<NamedGuard<?>> named = GuardKind.all().stream()
                .flatMap(kind -> find(kind, name).stream())
                .filter(eligible)
                .toList();
        if (named.isEmpty()) {
            throw new IllegalArgumentException("No guard is named \"" + name + "\"."
                    + Names.suggest(
                            name,
                            guards().filter(eligible)
                                    .map(NamedGuard::name)
                                    .distinct()
                                    .toList()));
        }
        return named;
    }

    Engine.Address address(String key) {
        String[] parts = DOT.split(key.strip(), 2);
        if (parts.length == 2 && Names.same(parts[0], "resilience")) {
            parts = DOT.split(parts[1], 2);
        }
        String first = parts[0];
        String rest = parts.length == 2 ? parts[1] : "";
        LiveSettings<?> section = byKey.get(Names.squash(first));
        String[] restParts = DOT.split(rest, 3);
        LiveSettings<?> subsection = section == null || restParts.length < 3
                ? null
                : byKey.get(Names.squash(first + "." + restParts[0] + "." + restParts[1]));
        if (subsection != null) {
            return new Engine.Address(subsection, restParts[2]);
        }
        if (section != null) {
            return new Engine.Address(section, rest);
        }
        if (Names.same(first, "faults")) {
            return drill(DOT.split(rest, 2));
        }
        GuardKind kind = GuardKind.find(first)
                .orElseThrow(() -> new IllegalArgumentException("There is no setting \"" + key + "\"."
                        + Names.suggest(
                                first,
                                Stream.concat(
                                                GuardKind.all().stream().map(GuardKind::key),
                                                sections()
                                                        .map(each -> each.key().replaceFirst("\\..*", "")))
                                        .distinct()
                                        .toList())));
        String[] named = DOT.split(rest, 2);
        return new Engine.Address(get(kind, named[0]), named.length == 2 ? named[1] : "");
    }

    private Engine.Address drill(String[] named) {
        LiveSettings<?> drill = byKey.get(Names.squash("faults." + named[0]));
        if (drill != null) {
            return new Engine.Address(drill, named.length == 2 ? named[1] : "");
        }
        named(named[0], guard -> true);
        throw new IllegalArgumentException(
                "Drills are unavailable. They need resilience.faults-allowed=true at start-up.");
    }
}
