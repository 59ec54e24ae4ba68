//! One line of the user's can be in many texts that were compiled at run time, each under a name and a number of its
//! own. Every such alias gets a breakpoint in the debugger, and the rest of the adapter sees them all as the first.

use super::{Binding, BreakpointLocation, BreakpointSpec, Debugger};
use crate::mi::Command;
use crate::model::Location;
use std::collections::BTreeMap;

/// Stands for a breakpoint's number at a hit on some other line than the user meant. gdb counts from 1.
pub const FALSE_HIT: u32 = 0;

/// By the number of the breakpoint on the line as the user gave it.
pub type Families = BTreeMap<u32, Family>;

pub struct Family {
    file: String,
    line: u32,
    condition: Option<String>,
    /// The first has no alias.
    members: Vec<Member>,
    /// The addresses of the sites that are the user's line.
    true_sites: Vec<u64>,
    false_sites: Vec<u64>,
}

struct Member {
    alias: Option<(String, u32)>,
    /// In the debugger's own terms.
    binding: Binding,
    /// gdb hands that on to the next site in a function of the same name.
    has_had_site_disabled: bool,
}

impl Family {
    fn has(&self, number: u32) -> bool {
        self.members.iter().any(|member| member.binding.number == number)
    }
}

impl Debugger {
    /// Gives a new breakpoint its aliases.
    pub(super) async fn found_family(
        &self,
        spec: &BreakpointSpec,
        condition: Option<&str>,
        binding: Binding,
    ) -> Binding {
        let (BreakpointSpec::Line { file, line }, true) = (spec, self.jit.is_open()) else {
            return self.merged(binding);
        };
        let family = Family {
            file: file.clone(),
            line: *line,
            condition: condition.map(str::to_owned),
            members: vec![Member { alias: None, binding: binding.clone(), has_had_site_disabled: false }],
            true_sites: Vec::new(),
            false_sites: Vec::new(),
        };
        self.families.borrow_mut().insert(binding.number, family);
        self.add_aliases(binding.number).await.unwrap_or(binding)
    }

    /// Call it when there are new run-time sources. Returns every line breakpoint as it is now.
    pub async fn rebind(&self) -> Vec<Binding> {
        let heads: Vec<_> = self.families.borrow().keys().copied().collect();
        let mut bindings = Vec::new();
        for head in heads {
            bindings.extend(self.add_aliases(head).await);
        }
        bindings
    }

    async fn add_aliases(&self, head: u32) -> Option<Binding> {
        let (mut missing, condition) = self.families.borrow().get(&head).map(|family| {
            let mut aliases = self.jit.to_debugger(&family.file, family.line);
            aliases.retain(|alias| family.members.iter().all(|member| member.alias.as_ref() != Some(alias)));
            (aliases, family.condition.clone())
        })?;
        while let Some((file, line)) = missing.pop() {
            let spec = BreakpointSpec::Line { file: file.clone(), line };
            let Ok((binding, _)) = self.insert_one(&spec, condition.as_deref()).await else { continue };
            match self.families.borrow_mut().get_mut(&head) {
                Some(family) => {
                    family.members.push(Member { alias: Some((file, line)), binding, has_had_site_disabled: false })
                }
                None => self.mi.post(Command::new("-break-delete").arg(binding.number)),
            }
        }
        Some(Binding { number: head, sites: self.sort_sites(self.families.borrow_mut().get_mut(&head)?) })
    }

    /// A breakpoint as the debugger has told it, in the user's terms and with the sites of its family.
    pub fn merged(&self, mut binding: Binding) -> Binding {
        self.settle(&binding);
        let mut families = self.families.borrow_mut();
        let Some((head, family)) = families.iter_mut().find(|(_, family)| family.has(binding.number)) else {
            for site in &mut binding.sites {
                site.location = self.jit.to_user(site.location.clone(), site.address);
            }
            return binding;
        };
        let changed = family.members.iter_mut().filter(|member| member.binding.number == binding.number);
        changed.for_each(|member| member.binding = binding.clone());
        Binding { number: *head, sites: self.sort_sites(family) }
    }

    /// Returns the true sites, and switches the false ones off.
    fn sort_sites(&self, family: &mut Family) -> Vec<BreakpointLocation> {
        let (mut sites, mut false_sites) = (Vec::new(), Vec::new());
        for member in &mut family.members {
            for site in &mut member.binding.sites {
                let location =
                    self.as_wanted(&family.file, family.line, site, member.alias.as_ref().map(|alias| alias.1));
                member.has_had_site_disabled |= location.is_none();
                if member.has_had_site_disabled && site.is_enabled != location.is_some() && !site.has_bad_condition {
                    site.is_enabled = location.is_some();
                    let switch = if site.is_enabled { "-break-enable" } else { "-break-disable" };
                    self.mi.post(Command::new(switch).arg(&site.number));
                }
                match location {
                    Some(location) => sites.push(BreakpointLocation { location, ..site.clone() }),
                    None => false_sites.push(site.address),
                }
            }
        }
        family.true_sites = sites.iter().map(|site| site.address).collect();
        family.false_sites = false_sites;
        sites
    }

    /// `None` for a site that only shares a name and a number with the line that is wanted.
    fn as_wanted(&self, file: &str, line: u32, site: &BreakpointLocation, alias: Option<u32>) -> Option<Location> {
        let (source_map, location) = (&self.jit, site.location.clone());
        if alias.is_some() {
            // Another text of the same name can hold the same file, with a prologue of another length.
            source_map
                .line_in(file, &Location { line: alias, ..location.clone() }, site.address)
                .filter(|own| *own == line)?;
            let line = source_map.line_in(file, &location, site.address)?;
            return Some(Location { file: Some(file.to_owned()), line: Some(line), ..location });
        }
        if source_map.is_jit_code(&location, site.address) {
            // A name that is no file here can only mean the text that was compiled under it.
            return source_map.local(file).is_none().then(|| source_map.to_user(location, site.address));
        }
        (location.line == Some(line) || !source_map.is_in_literal(file, line)).then_some(location)
    }

    /// The breakpoint that a hit counts for. A site can be reached before there is time to switch it off.
    pub(super) fn owner_of_hit(&self, number: u32, address: Option<u64>) -> u32 {
        let families = self.families.borrow();
        let Some((head, family)) = families.iter().find(|(_, family)| family.has(number)) else { return number };
        let is_false = |address: &u64| family.false_sites.contains(address) && !family.true_sites.contains(address);
        let Some(address) = address.filter(is_false) else { return *head };
        // gdb names only one of the breakpoints at an address.
        let hidden =
            families.iter().find(|(_, other)| other.condition.is_none() && other.true_sites.contains(&address));
        hidden.map_or(FALSE_HIT, |(head, _)| *head)
    }

    /// The numbers of a breakpoint's aliases.
    pub(super) fn aliases(&self, head: u32) -> Vec<u32> {
        let families = self.families.borrow();
        families.get(&head).iter().flat_map(|family| &family.members[1..]).map(|alias| alias.binding.number).collect()
    }

    /// For the aliases to come.
    pub(super) fn note_condition(&self, head: u32, condition: Option<&str>) {
        if let Some(family) = self.families.borrow_mut().get_mut(&head) {
            family.condition = condition.map(str::to_owned);
        }
    }
}
