package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.Layers.Layer;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Defines the engine's guards from annotations and settings, builds each method's plan, and collects all mistakes. It
 * starts from the declared types of all beans, including lazy ones. A class that becomes known only when its bean is
 * created is compiled at that time. After start-up, its mistakes fail its own beans and no others.
 */
public final class GuardCompiler {
    /** The prefix of a client's name if the client is an HTTP rule. */
    public static final String RULE = "HTTP rule ";

    private static final Log LOG = LogFactory.getLog(GuardCompiler.class);

    private final SettingsTree tree;
    private final GuardedMethods methods;
    private final Engine engine;
    private final ConfigurableListableBeanFactory beans;
    private final MethodPlanner planner;
    private final GuardUsages usages = new GuardUsages();
    private final RuleUsages ruleUsages;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<GuardedClass> compiling = new HashSet<>();
    private volatile SettingsTree latest;
    private boolean scanned;
    private boolean finished;

    /** A bean that applies guards to something other than methods. It calls {@link #use} as it is constructed. */
    public interface Client {
        /** Called once the guards are defined. The client reports its mistakes to the settings tree. */
        void bind();
    }

    public GuardCompiler(
            SettingsTree tree, GuardedMethods methods, Engine engine, ConfigurableListableBeanFactory beans) {
        this.tree = tree;
        this.latest = tree;
        this.methods = methods;
        this.engine = engine;
        this.beans = beans;
        this.ruleUsages = new RuleUsages(engine);
        this.planner = new MethodPlanner(tree, engine, beans, tree::report);
        engine.sections().forEach(section -> planner.attempt(() -> section.restate(tree.claim(section.key())), ""));
    }

    public RuleUsages ruleUsages() {
        return ruleUsages;
    }

    public Engine engine() {
        return engine;
    }

    /**
     * Records that a client uses a name. The guard will be defined if it has an entry, or if the client gives settings.
     */
    public void use(GuardKind kind, String name, String user, Map<String, SettingValue> stated) {
        SettingsTree.Id id = SettingsTree.Id.of(kind, name);
        SettingsTree.Entry entry = tree.entries().get(id);
        usages.addClient(id, user, stated);
        if (entry != null || !stated.isEmpty()) {
            usages.require(kind, entry != null ? entry.name() : name);
        }
    }

    /**
     * Records that a client uses the guards of every kind that have this name. It may be called at any time: after
     * start-up, the guards are defined at once.
     *
     * @param required a kind whose guard is defined even if it has no entry
     */
    public void useAll(String name, String user, @Nullable GuardKind required) {
        lock.lock();
        try {
            for (GuardKind kind : GuardKind.all()) {
                SettingsTree.Id id = SettingsTree.Id.of(kind, name);
                if (kind.equals(required) || tree.entries().containsKey(id)) {
                    usages.require(kind, name);
                    if (finished && defined(kind, name).isEmpty()) {
                        engine.define(kind, name, stated(latest, id, usages.get(id)));
                    }
                    defined(kind, name).ifPresent(guard -> ruleUsages.setOnlyForRules(guard, false));
                }
                usages.addClient(id, user, Map.of());
            }
        } finally {
            lock.unlock();
        }
    }

    /** Compiles all that has been found so far, and throws {@code SettingsException} if anything has a mistake. */
    public void compile() {
        compile(false);
    }

    /** Compiles this class, and during start-up all else that has been found. It throws as {@link #compile()} does. */
    void compile(GuardedClass type) {
        lock.lock();
        try {
            if (!finished) {
                compile(false);
            } else if (!type.isCompiled() && compiling.add(type)) { // Finding a fallback's type can create a bean.
                try {
                    compileLate(type);
                } finally {
                    compiling.remove(type);
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** The last check of start-up. Every singleton exists now, so what is still unused is a mistake. */
    public void finish() {
        createGuardedProducts();
        beans.getBeanProvider(ProxyCheck.class).ifAvailable(check -> tree.report(check.checkSingletons(methods)));
        compile(true);
        tree.unknown(true).forEach(LOG::warn);
        usages.unusedIn(tree).descriptions().forEach(LOG::warn);
    }

    /**
     * Spring asks a factory bean for its repository, mapper or client only when something needs it. Until then its
     * guards would be unchecked, and their entries unused.
     */
    private void createGuardedProducts() {
        for (String name : beans.getBeanDefinitionNames()) {
            if (beans.containsSingleton(name)
                    && !beans.getMergedBeanDefinition(name).isLazyInit()
                    && beans.getSingleton(name) instanceof FactoryBean<?> factory
                    && factory.isSingleton()) {
                Class<?> type = beans.getType(name, false);
                if (type != null
                        && type.isInterface()
                        && methods.guardsOf(type).findAny().isPresent()) {
                    beans.getBean(name);
                }
            }
        }
    }

    private void compile(boolean finalCheck) {
        lock.lock();
        try {
            List<Client> clients = List.of();
            if (!scanned) {
                scanned = true;
                clients = beans.getBeanProvider(Client.class).stream().toList();
                scanBeanTypes();
                tree.entries().forEach(this::defineFromEntry);
            }
            if (!finished) {
                compileFound();
            }
            finished |= finalCheck;
            if (finalCheck && tree.mistakes().isEmpty()) {
                planner.attempt(() -> tree.report(FallbackCycles.in(usages.methods(), usages.methods(), beans)), "");
            }
            clients.forEach(Client::bind);
            Set<String> mistakes = new LinkedHashSet<>(tree.mistakes());
            if (finalCheck || !mistakes.isEmpty()) {
                mistakes.addAll(tree.unknown(false));
                mistakes.addAll(usages.unusedIn(tree).mistakes(methods, beans));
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
            // The advisor has already seen each bean that exists, and its type may now be that of its proxy.
            if (type != null && !Modifier.isAbstract(type.getModifiers()) && !Proxy.isProxyClass(type)) {
                methods.of(type);
            }
        }
    }

    /** Only a standalone entry is defined by itself. Any other may need settings from an annotation not yet seen. */
    private void defineFromEntry(SettingsTree.Id id, SettingsTree.Entry entry) {
        if (UnusedEntries.isStandalone(entry) && !tree.isFaulty(id)) {
            usages.require(entry.kind(), entry.name());
        }
    }

    private void compileFound() {
        List<GuardedClass> found = methods.takeUncompiled();
        Set<SettingsTree.Id> ids = new LinkedHashSet<>();
        for (GuardedClass type : found) {
            tree.report(type.mistakes);
            ids.addAll(addUses(type));
        }
        usages.forEach((id, usage) -> {
            if (usage.uses.isEmpty() && defined(usage.kind, usage.name).isEmpty()) {
                ids.add(id);
            }
        });
        ids.forEach(id -> define(id, planner, NamedGuard::restate));
        Map<GuardedMethod, List<BoundGuard>> bound = bind(ids, planner);
        if (tree.mistakes().isEmpty()) {
            install(bound);
        }
        found.forEach(GuardedClass::markCompiled);
    }

    /**
     * Compiles a class of a running application. It is first checked without touching the guards and plans that are in
     * use. If it has a mistake it is forgotten, so each attempt to create its bean finds that mistake again.
     */
    private void compileLate(GuardedClass type) {
        Set<String> mistakes = new LinkedHashSet<>(type.mistakes);
        MethodPlanner trial = new MethodPlanner(tree, engine, beans, mistakes::add);
        Set<SettingsTree.Id> earlier = usages.ids();
        Set<SettingsTree.Id> ids = addUses(type);
        try {
            ids.forEach(id -> define(id, trial, (guard, stated) -> guard.validate(stated, guard.changes())));
            Map<GuardedMethod, List<BoundGuard>> bound = bind(ids, trial);
            if (mistakes.isEmpty()) {
                bound.keySet().retainAll(type.declared);
                bound.forEach((method, guards) -> method.use(engine, guards));
                trial.attempt(() -> mistakes.addAll(FallbackCycles.in(usages.methods(), type.declared, beans)), "");
            }
            if (mistakes.isEmpty()) {
                ids.forEach(id -> define(id, trial, NamedGuard::restate));
                bound = bind(ids, trial);
            }
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
            install(bound);
            type.markCompiled();
        } finally {
            if (!type.isCompiled()) {
                usages.remove(type.declared, earlier);
            }
        }
    }

    /** Returns the guards that the class uses. */
    private Set<SettingsTree.Id> addUses(GuardedClass type) {
        Set<SettingsTree.Id> ids = new LinkedHashSet<>();
        for (GuardedMethod method : type.declared) {
            for (Declaration declaration : method.declarations) {
                usages.addMethod(
                        method,
                        declaration,
                        engine.find(declaration.kind(), declaration.name()).isPresent());
                ids.add(declaration.id());
            }
        }
        return ids;
    }

    /** Binds every method that uses one of these guards. */
    private Map<GuardedMethod, List<BoundGuard>> bind(Set<SettingsTree.Id> ids, MethodPlanner with) {
        Map<GuardUsage, Map<String, SettingValue>> shared = new HashMap<>();
        Function<Declaration, Map<String, SettingValue>> settings = own -> layers(latest, own.id())
                .with(
                        Layer.ANNOTATIONS,
                        shared.computeIfAbsent(usages.get(own.id()), GuardUsage::sharedWithoutExpressions))
                .with(Layer.METHOD, own.attributes())
                .merge();
        Set<GuardedMethod> affected = new LinkedHashSet<>();
        ids.forEach(id -> usages.get(id).uses.forEach(use -> affected.add(use.method())));
        Map<GuardedMethod, List<BoundGuard>> bound = new LinkedHashMap<>();
        affected.forEach(method -> bound.put(method, with.bind(method, settings)));
        return bound;
    }

    private void install(Map<GuardedMethod, List<BoundGuard>> bound) {
        bound.forEach((method, guards) -> method.use(engine, guards));
        SelfCalls.in(bound.keySet()).forEach(LOG::warn);
    }

    /** Defines the guard, or passes its settings to {@code ifDefined}. */
    private void define(
            SettingsTree.Id id, MethodPlanner with, BiConsumer<NamedGuard<?>, Map<String, SettingValue>> ifDefined) {
        GuardUsage usage = usages.get(id);
        if (!usage.uses.isEmpty()) {
            usage.disagreements().forEach(with.report());
        }
        if (!tree.isFaulty(id)) {
            Map<String, SettingValue> stated = stated(latest, id, usage);
            with.attempt(
                    () -> defined(usage.kind, usage.name)
                            .ifPresentOrElse(
                                    known -> ifDefined.accept(known, stated),
                                    () -> engine.define(usage.kind, usage.name, stated)),
                    usage.uses.isEmpty() ? "" : usage.uses.get(0).method() + ": ");
            defined(usage.kind, usage.name)
                    .ifPresent(guard -> ruleUsages.setOnlyForRules(
                            guard,
                            usages.isOnlyForRules(id) && !guard.settings().standalone()));
        }
    }

    /** A guard that a change has created is not defined yet: its first method or client takes it over. */
    private Optional<NamedGuard<?>> defined(GuardKind kind, String name) {
        return engine.find(kind, name).filter(guard -> !engine.isProvisional(guard));
    }

    /** All layers of settings for a name, except the annotations. */
    private Layers layers(SettingsTree from, SettingsTree.Id id) {
        return from.layers(id).with(Layer.RULE, usages.statedByClients(id));
    }

    private Map<String, SettingValue> stated(SettingsTree from, SettingsTree.Id id, GuardUsage usage) {
        return layers(from, id).with(Layer.ANNOTATIONS, usage.shared()).merge();
    }

    /** The settings that each guard would have if the application had started with this tree. */
    public Map<NamedGuard<?>, Map<String, SettingValue>> statedUnder(SettingsTree other) {
        lock.lock();
        try {
            Map<NamedGuard<?>, Map<String, SettingValue>> stated = new LinkedHashMap<>();
            usages.forEach((id, usage) -> engine.find(usage.kind, usage.name)
                    .ifPresent(guard -> stated.put(guard, stated(other, id, usage))));
            return stated;
        } finally {
            lock.unlock();
        }
    }

    /**
     * Replaces the settings after a refresh, so that a class that is compiled later does not bring the old ones back.
     */
    public void refreshed(SettingsTree fresh) {
        latest = fresh;
    }

    /** Whether any {@code Mono} or {@code Flux} method has a timeout, a retry or a priority, which JDBC must know of. */
    public boolean watchesJdbcInPublishers() {
        return usages.all().stream()
                .filter(usage ->
                        usage.kind.is(Kind.TIMEOUT) || usage.kind.is(Kind.RETRY) || usage.kind.is(Kind.FEATURE))
                .flatMap(usage -> usage.uses.stream())
                .anyMatch(use -> use.method().shape.isPublisher());
    }

    /** Whether any guard may run outside a publisher, where it cannot read the caller from Reactor's context. */
    public boolean guardsPlainCalls() {
        lock.lock();
        try {
            return tree.entries().values().stream().anyMatch(UnusedEntries::isStandalone)
                    || usages.anyMethod(method -> !method.shape.isPublisher());
        } finally {
            lock.unlock();
        }
    }

    /** Whether only HTTP rules use the guards of this name. */
    public boolean onlyRulesUse(String name) {
        return GuardKind.all().stream()
                .flatMap(kind -> engine.find(kind, name).stream())
                .allMatch(guard -> {
                    List<String> users = methodsOf(guard);
                    return !guard.settings().standalone()
                            && !users.isEmpty()
                            && users.stream().allMatch(user -> user.startsWith(RULE));
                });
    }

    /** Whether an annotation or a pointcut puts the guard on this method of a bean of this type. */
    public boolean isOnMethod(NamedGuard<?> guard, Class<?> type, Method method) {
        SettingsTree.Id id = SettingsTree.Id.of(guard.kind(), guard.name());
        lock.lock();
        try {
            return usages.anyMethod(each -> type.isAssignableFrom(each.type)
                    && each.method.getName().equals(method.getName())
                    && Arrays.equals(each.method.getParameterTypes(), method.getParameterTypes())
                    && each.declarations.stream()
                            .anyMatch(declared -> declared.id().equals(id)));
        } finally {
            lock.unlock();
        }
    }

    /** The methods, rules and routes that a guard applies to. */
    public List<String> methodsOf(NamedGuard<?> guard) {
        lock.lock();
        try {
            SettingsTree.Id id = SettingsTree.Id.of(guard.kind(), guard.name());
            Stream<String> others = usages.describe(
                    id,
                    own -> layers(latest, own.id())
                            .with(Layer.METHOD, own.attributes())
                            .merge());
            return Stream.concat(others, ruleUsages.describe(id)).toList();
        } finally {
            lock.unlock();
        }
    }
}
