package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Records who uses each name: methods, clients such as HTTP rules, and code. Guarded by {@link GuardCompiler}'s lock.
 */
final class GuardUsages {
    private final Map<SettingsTree.Id, GuardUsage> byId = new HashMap<>();
    private final Map<SettingsTree.Id, List<String>> clients = new HashMap<>();
    private final Map<SettingsTree.Id, Map<String, SettingValue>> clientSettings = new HashMap<>();

    GuardUsage get(SettingsTree.Id id) {
        return Objects.requireNonNull(byId.get(id));
    }

    void forEach(BiConsumer<SettingsTree.Id, GuardUsage> action) {
        byId.forEach(action);
    }

    /** Makes sure that the guard will be defined, even if no method uses it. */
    void require(GuardKind kind, String name) {
        byId.putIfAbsent(SettingsTree.Id.of(kind, name), new GuardUsage(kind, name));
    }

    void addClient(SettingsTree.Id id, String client, Map<String, SettingValue> stated) {
        clients.computeIfAbsent(id, absent -> new ArrayList<>()).add(client);
        clientSettings.computeIfAbsent(id, absent -> new LinkedHashMap<>()).putAll(stated);
    }

    Map<String, SettingValue> statedByClients(SettingsTree.Id id) {
        return clientSettings.getOrDefault(id, Map.of());
    }

    /**
     * Until a guard is defined, its name is spelled as on its first method. The entry's spelling may come from an
     * environment variable, which has no dashes.
     */
    void addMethod(GuardedMethod method, Declaration declaration, Engine engine) {
        GuardUsage known = byId.get(declaration.id());
        if (known == null
                || (known.uses.isEmpty() && engine.find(known.kind, known.name).isEmpty())) {
            byId.put(declaration.id(), new GuardUsage(declaration.kind(), declaration.name()));
        }
        get(declaration.id()).uses.add(new GuardUsage.Use(method, declaration));
    }

    Set<SettingsTree.Id> ids() {
        return Set.copyOf(byId.keySet());
    }

    /** Forgets these methods, and the names that came with them: those that are not among the earlier ones. */
    void remove(List<GuardedMethod> methods, Set<SettingsTree.Id> earlier) {
        byId.values().forEach(usage -> usage.uses.removeIf(use -> methods.contains(use.method())));
        byId.entrySet().removeIf(each -> each.getValue().uses.isEmpty() && !earlier.contains(each.getKey()));
    }

    UnusedEntries unusedIn(SettingsTree tree) {
        return new UnusedEntries(tree, byId);
    }

    Stream<GuardedMethod> methods() {
        return byId.values().stream()
                .flatMap(usage -> usage.uses.stream())
                .map(GuardUsage.Use::method)
                .distinct();
    }

    Stream<GuardUsage.Use> usesOf(SettingsTree.Id id) {
        GuardUsage usage = byId.get(id);
        return usage == null ? Stream.empty() : usage.uses.stream();
    }

    boolean isOnlyForRules(SettingsTree.Id id) {
        return get(id).uses.isEmpty()
                && clients.containsKey(id)
                && clients.get(id).stream().allMatch(GuardUsages::isRule);
    }

    private static boolean isRule(String client) {
        return client.startsWith(GuardCompiler.RULE);
    }

    /** Describes the users of a name other than rules. Each method is followed by its per-method settings. */
    Stream<String> describe(SettingsTree.Id id, Function<Declaration, Map<String, SettingValue>> settings) {
        Stream<String> methods =
                usesOf(id).map(use -> use.method() + perMethodSettings(id.kind(), settings.apply(use.declaration())));
        return Stream.concat(
                methods, clients.getOrDefault(id, List.of()).stream().filter(client -> !isRule(client)));
    }

    private static String perMethodSettings(GuardKind kind, Map<String, SettingValue> settings) {
        return settings.entrySet().stream()
                .filter(each -> kind.schema().key(each.getKey()).perMethod()
                        || GuardUsage.isExpression(each.getKey(), each.getValue()))
                .map(each -> " " + each.getKey() + "=" + each.getValue().text())
                .collect(Collectors.joining());
    }
}
