package dev.resilience.aop;

import dev.resilience.config.SettingsTree;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Plan;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Site;
import dev.resilience.core.settings.GuardSettings;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.timeout.TimeLimit;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Joins annotations and settings into the registry's guards and each method's plan, and gathers every mistake on the
 * way. It starts from the declared types of all beans, lazy ones too. A class that shows only when its bean is created
 * joins then.
 */
public final class Catalog {
    private static final Log LOG = LogFactory.getLog(Catalog.class);

    private final SettingsTree tree;
    private final GuardedMethods methods;
    private final Registry registry;
    private final ConfigurableListableBeanFactory beans;
    private final Map<SettingsTree.Id, Usage> usages = new HashMap<>();
    private final ReentrantLock lock = new ReentrantLock();
    private final Map<SettingsTree.Id, List<String>> otherUsers = new HashMap<>();
    private final Map<SettingsTree.Id, Map<String, Stated>> otherSettings = new HashMap<>();
    private volatile SettingsTree latest;
    private boolean scanned;

    /** A bean that applies guards to something other than methods. It calls {@link #use} as it is constructed. */
    public interface Client {
        /** The guards are now defined. Its mistakes go to the settings tree. */
        void bind();
    }

    public Catalog(
            SettingsTree tree, GuardedMethods methods, Registry registry, ConfigurableListableBeanFactory beans) {
        this.tree = tree;
        this.latest = tree;
        this.methods = methods;
        this.registry = registry;
        this.beans = beans;
        registry.sections().forEach(section -> attempt(() -> section.restate(tree.claim(section.key())), ""));
    }

    public Registry registry() {
        return registry;
    }

    /** Notes a client's use of a name. It defines the guard if there is an entry, or the client states settings. */
    public void use(Kind kind, String name, String user, Map<String, Stated> stated) {
        SettingsTree.Id id = SettingsTree.Id.of(kind, name);
        SettingsTree.Entry entry = tree.entries().get(id);
        otherUsers.computeIfAbsent(id, absent -> new ArrayList<>()).add(user);
        otherSettings.computeIfAbsent(id, absent -> new LinkedHashMap<>()).putAll(stated);
        if (entry != null || !stated.isEmpty()) {
            usages.putIfAbsent(id, new Usage(kind, entry != null ? entry.name() : name));
        }
    }

    /** Compiles all that has been found so far, and throws {@code SettingsException} if anything has a mistake. */
    public void compile() {
        compile(false);
    }

    /** The last check of start-up. Every singleton exists now, so what is still unused is a mistake. */
    public void finish() {
        compile(true);
        nestedTimeouts().notices().forEach(LOG::warn);
        tree.unknown(true).forEach(LOG::warn);
        UnusedEntries.in(tree, usages).forEach(LOG::warn);
    }

    private void compile(boolean last) {
        lock.lock();
        try {
            List<Client> clients = List.of();
            if (!scanned) {
                scanned = true;
                clients = beans.getBeanProvider(Client.class).stream().toList();
                scanBeanTypes();
                tree.entries().forEach(this::defineFromEntry);
            }
            compileFound();
            clients.forEach(Client::bind);
            Set<String> mistakes = new LinkedHashSet<>(tree.mistakes());
            if (last || !mistakes.isEmpty()) {
                mistakes.addAll(tree.unknown(false));
                List<String> unused = UnusedEntries.in(tree, usages);
                mistakes.addAll(unused.isEmpty() || UnusedEntries.areTolerated(tree, beans) ? List.of() : unused);
            }
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        } finally {
            lock.unlock();
        }
    }

    private void scanBeanTypes() {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            // A bean that exists was seen by the advisor, and its type may now be that of its proxy.
            if (type != null && !Modifier.isAbstract(type.getModifiers()) && !Proxy.isProxyClass(type)) {
                methods.of(type);
            }
        }
    }

    /** An entry may be complete only with an annotation that has not been seen yet, so only a standalone one must be. */
    private void defineFromEntry(SettingsTree.Id id, SettingsTree.Entry entry) {
        if (isStandalone(entry) && !tree.isFaulty(id)) {
            usages.computeIfAbsent(id, absent -> new Usage(entry.kind(), entry.name()));
        }
    }

    private void compileFound() {
        Set<SettingsTree.Id> touched = new LinkedHashSet<>();
        for (GuardedMethod method : methods.takeUncompiled()) {
            for (Declaration declaration : method.declarations) {
                usages.compute(
                                declaration.id(),
                                (id, known) -> known != null
                                                && (!known.uses.isEmpty()
                                                        || registry.find(known.kind, known.name)
                                                                .isPresent())
                                        ? known
                                        : new Usage(declaration.kind(), declaration.name()))
                        .uses
                        .add(new Usage.Use(method, declaration));
                touched.add(declaration.id());
            }
        }
        usages.forEach((id, usage) -> {
            if (usage.uses.isEmpty() && registry.find(usage.kind, usage.name).isEmpty()) {
                touched.add(id);
            }
        });
        Set<GuardedMethod> affected = new LinkedHashSet<>();
        for (SettingsTree.Id id : touched) {
            Usage usage = Objects.requireNonNull(usages.get(id));
            define(id, usage);
            usage.uses.forEach(use -> affected.add(use.method()));
        }
        Map<Usage, Map<String, Stated>> shared = new HashMap<>();
        affected.forEach(method -> plan(method, shared));
        SelfCalls.in(affected).forEach(LOG::warn);
    }

    private void define(SettingsTree.Id id, Usage usage) {
        if (!usage.uses.isEmpty()) {
            tree.report(usage.disagreements());
        }
        if (!tree.isFaulty(id)) {
            Map<String, Stated> stated = layers(id, usage.shared());
            attempt(
                    () -> registry.find(usage.kind, usage.name)
                            .ifPresentOrElse(
                                    known -> known.restate(stated), () -> registry.add(usage.kind, usage.name, stated)),
                    usage.uses.isEmpty() ? "" : usage.uses.get(0).method() + ": ");
        }
    }

    /** Lowest first: the kind's defaults, the annotations, the entry. */
    private Map<String, Stated> layers(SettingsTree.Id id, Map<String, Stated> annotations) {
        return layers(latest, id, annotations);
    }

    private Map<String, Stated> layers(SettingsTree from, SettingsTree.Id id, Map<String, Stated> annotations) {
        Map<String, Stated> stated = new LinkedHashMap<>(from.defaults(id.kind()));
        stated.putAll(otherSettings.getOrDefault(id, Map.of()));
        stated.putAll(annotations);
        SettingsTree.Entry entry = from.entries().get(id);
        stated.putAll(entry == null ? Map.of() : entry.settings());
        return stated;
    }

    /** What each guard would be given if the application had started with these settings. */
    public Map<NamedPolicy<?>, Map<String, Stated>> statedUnder(SettingsTree other) {
        lock.lock();
        try {
            Map<NamedPolicy<?>, Map<String, Stated>> stated = new LinkedHashMap<>();
            usages.forEach((id, usage) -> registry.find(usage.kind, usage.name)
                    .ifPresent(policy -> stated.put(policy, layers(other, id, usage.shared()))));
            return stated;
        } finally {
            lock.unlock();
        }
    }

    /** A class that joins after a refresh must not bring the old settings back. */
    public void refreshed(SettingsTree fresh) {
        latest = fresh;
    }

    private void plan(GuardedMethod method, Map<Usage, Map<String, Stated>> shared) {
        List<Policy.Placed> policies = new ArrayList<>();
        List<Class<? extends Throwable>> ignored = new ArrayList<>();
        for (Declaration declaration : method.declarations) {
            Usage usage = Objects.requireNonNull(usages.get(declaration.id()));
            Map<String, Stated> stated =
                    layers(declaration.id(), Usage.seenBy(declaration, shared.computeIfAbsent(usage, Usage::shared)));
            MethodSite site = new MethodSite(
                    method, declaration, beans, mistake -> tree.report(List.of(method + ": " + mistake)));
            Optional<NamedPolicy<?>> policy = registry.find(usage.kind, usage.name);
            if (method.shape != Shape.BLOCKING
                    && policy.orElse(null) instanceof TimeLimit timeout
                    && timeout.settings().detach()) {
                tree.report(List.of(method + ": detach is for methods that block. A future's or a publisher's work"
                        + " is on another thread already, so remove detach."));
            }
            if (policy.isEmpty()
                    || !attempt(() -> bind(policy.get(), stated, site, policies, ignored), method + ": ")) {
                site.checkAnyway(stated);
            }
        }
        if (tree.mistakes().isEmpty()) {
            method.use(new Plan(registry.engine(), policies, ignored));
        }
    }

    private static <S extends GuardSettings> void bind(
            NamedPolicy<S> policy,
            Map<String, Stated> stated,
            Site site,
            List<Policy.Placed> policies,
            List<Class<? extends Throwable>> ignored) {
        S own = policy.schema().bind(policy.key(), stated);
        policies.addAll(policy.policies(own, site));
        ignored.addAll(own.ignore());
    }

    private boolean attempt(Runnable step, String where) {
        try {
            step.run();
            return true;
        } catch (SettingsException e) {
            tree.report(e.mistakes());
        } catch (IllegalArgumentException e) {
            tree.report(List.of(where + e.getMessage()));
        }
        return false;
    }

    private static boolean isStandalone(SettingsTree.Entry entry) {
        return UnusedEntries.isStandalone(entry);
    }

    public NestedTimeouts nestedTimeouts() {
        return new NestedTimeouts(usages.values(), registry);
    }

    /** Whether a timeout stands around a {@code Mono} or {@code Flux} method. */
    public boolean timesPublishers() {
        return usages.values().stream()
                .filter(usage -> usage.kind == Kind.TIMEOUT)
                .flatMap(usage -> usage.uses.stream())
                .anyMatch(use -> use.method().shape == Shape.MONO || use.method().shape == Shape.FLUX);
    }

    /** Whether any guard may run where there is no subscriber to ask who is calling. */
    public boolean guardsPlainCalls() {
        lock.lock();
        try {
            return tree.entries().values().stream().anyMatch(Catalog::isStandalone)
                    || usages.values().stream()
                            .anyMatch(usage -> usage.uses.stream()
                                    .anyMatch(use ->
                                            use.method().shape != Shape.MONO && use.method().shape != Shape.FLUX));
        } finally {
            lock.unlock();
        }
    }

    /** The methods, rules and routes that a guard applies to. */
    public List<String> methodsOf(NamedPolicy<?> policy) {
        lock.lock();
        try {
            SettingsTree.Id id = SettingsTree.Id.of(policy.kind(), policy.name());
            return Stream.concat(
                            Stream.ofNullable(usages.get(id))
                                    .flatMap(usage -> usage.uses.stream())
                                    .map(use -> use.method() + ownSettings(policy, use.declaration())),
                            otherUsers.getOrDefault(id, List.of()).stream())
                    .toList();
        } finally {
            lock.unlock();
        }
    }

    private String ownSettings(NamedPolicy<?> policy, Declaration declaration) {
        return layers(declaration.id(), declaration.attributes()).entrySet().stream()
                .filter(each -> policy.schema().key(each.getKey()).perMethod()
                        || Usage.isExpression(each.getKey(), each.getValue()))
                .map(each -> " " + each.getKey() + "=" + each.getValue().text())
                .collect(Collectors.joining());
    }
}
