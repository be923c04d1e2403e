package dev.resilience.aop;

import dev.resilience.config.SettingsTree;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Joins annotations and settings into the registry's guards and each method's plan, and gathers every mistake on the
 * way. It starts from the declared types of all beans, lazy ones too. A class that shows only when its bean is created
 * joins then.
 */
public final class Catalog implements AutoCloseable {
    /** How the name of a client that is an HTTP rule begins. */
    public static final String RULE = "HTTP rule ";

    private static final Log LOG = LogFactory.getLog(Catalog.class);

    private final SettingsTree tree;
    private final GuardedMethods methods;
    private final Registry registry;
    private final ConfigurableListableBeanFactory beans;
    private final Planner planner;
    private final Usages usages = new Usages();
    private final ReentrantLock lock = new ReentrantLock();
    private volatile SettingsTree latest;
    private boolean scanned;
    private boolean finished;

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
        this.planner = new Planner(tree, registry, beans);
        registry.sections().forEach(section -> planner.attempt(() -> section.restate(tree.claim(section.key())), ""));
    }

    @Override
    public void close() {
        registry.engine().close();
    }

    public Registry registry() {
        return registry;
    }

    /** Notes a client's use of a name. It defines the guard if there is an entry, or the client states settings. */
    public void use(Kind kind, String name, String user, Map<String, Stated> stated) {
        SettingsTree.Id id = SettingsTree.Id.of(kind, name);
        SettingsTree.Entry entry = tree.entries().get(id);
        usages.addClient(id, user, stated);
        if (entry != null || !stated.isEmpty()) {
            usages.require(kind, entry != null ? entry.name() : name);
        }
    }

    /** Compiles all that has been found so far, and throws {@code SettingsException} if anything has a mistake. */
    public void compile() {
        compile(false);
    }

    /** The last check of start-up. Every singleton exists now, so what is still unused is a mistake. */
    public void finish() {
        beans.getBeanProvider(ProxyCheck.class).ifAvailable(check -> tree.report(check.checkSingletons(methods)));
        compile(true);
        nestedTimeouts().notices().forEach(LOG::warn);
        tree.unknown(true).forEach(LOG::warn);
        usages.unusedIn(tree).forEach(LOG::warn);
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
            finished |= last;
            if (finished && tree.mistakes().isEmpty()) {
                planner.attempt(() -> tree.report(FallbackCycles.in(usages.methods(), beans)), "");
            }
            clients.forEach(Client::bind);
            Set<String> mistakes = new LinkedHashSet<>(tree.mistakes());
            if (last || !mistakes.isEmpty()) {
                mistakes.addAll(tree.unknown(false));
                List<String> unused = usages.unusedIn(tree);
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
        if (UnusedEntries.isStandalone(entry) && !tree.isFaulty(id)) {
            usages.require(entry.kind(), entry.name());
        }
    }

    private void compileFound() {
        Set<SettingsTree.Id> touched = new LinkedHashSet<>();
        for (GuardedMethod method : methods.takeUncompiled()) {
            for (Declaration declaration : method.declarations) {
                usages.addMethod(
                        method,
                        declaration,
                        registry.find(declaration.kind(), declaration.name()).isPresent());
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
            Usage usage = usages.get(id);
            define(id, usage);
            usage.uses.forEach(use -> affected.add(use.method()));
        }
        Map<Usage, Map<String, Stated>> shared = new HashMap<>();
        Function<Declaration, Map<String, Stated>> settings =
                own -> layers(own.id(), Usage.seenBy(own, shared.computeIfAbsent(usages.get(own.id()), Usage::shared)));
        affected.forEach(method -> planner.plan(method, settings));
        SelfCalls.in(affected).forEach(LOG::warn);
    }

    private void define(SettingsTree.Id id, Usage usage) {
        if (!usage.uses.isEmpty()) {
            tree.report(usage.disagreements());
        }
        if (!tree.isFaulty(id)) {
            Map<String, Stated> stated = layers(id, usage.shared());
            planner.attempt(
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
        stated.putAll(usages.statedByClients(id));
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

    public NestedTimeouts nestedTimeouts() {
        return new NestedTimeouts(usages.all(), registry);
    }

    /** Whether a timeout or a retry stands around a {@code Mono} or {@code Flux} method. */
    public boolean timesOrRetriesPublishers() {
        return usages.all().stream()
                .filter(usage -> usage.kind == Kind.TIMEOUT || usage.kind == Kind.RETRY)
                .flatMap(usage -> usage.uses.stream())
                .anyMatch(use -> use.method().shape == Shape.MONO || use.method().shape == Shape.FLUX);
    }

    /** Whether any guard may run where there is no subscriber to ask who is calling. */
    public boolean guardsPlainCalls() {
        lock.lock();
        try {
            return tree.entries().values().stream().anyMatch(UnusedEntries::isStandalone)
                    || usages.anyMethod(method -> method.shape != Shape.MONO && method.shape != Shape.FLUX);
        } finally {
            lock.unlock();
        }
    }

    /** Whether nothing but HTTP rules uses the guards of this name. */
    public boolean onlyRulesUse(String name) {
        return Stream.of(Kind.values())
                .flatMap(kind -> registry.find(kind, name).stream())
                .allMatch(guard -> {
                    List<String> users = methodsOf(guard);
                    return !guard.settings().standalone()
                            && !users.isEmpty()
                            && users.stream().allMatch(user -> user.startsWith(RULE));
                });
    }

    /** The methods, rules and routes that a guard applies to. */
    public List<String> methodsOf(NamedPolicy<?> policy) {
        lock.lock();
        try {
            return usages.describe(
                    SettingsTree.Id.of(policy.kind(), policy.name()), own -> layers(own.id(), own.attributes()));
        } finally {
            lock.unlock();
        }
    }
}
