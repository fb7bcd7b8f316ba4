mode: offline
project: pere
entity: null
group: null # in a sweep, its folder's name
